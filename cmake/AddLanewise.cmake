# Functions that declare the compiler's libraries, tools and generated headers.

# What every C++ target of the compiler shares. The C runtime does not use it.
add_library(LanewiseBase INTERFACE)
target_include_directories(LanewiseBase INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(LanewiseBase SYSTEM INTERFACE
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
  "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS};${MLIR_INCLUDE_DIRS}>")
target_link_libraries(LanewiseBase INTERFACE MLIR LLVM)

function(lanewise_set_compile_options target)
  # Folding and the interpreter must round every float operation by itself.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
    -fno-exceptions -ffp-contract=off)
  if(LANEWISE_ASSERTIONS)
    target_compile_options(${target} PRIVATE -UNDEBUG)
  endif()
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    target_compile_options(${target} PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
  endif()
  target_link_libraries(${target} PUBLIC LanewiseBase)
endfunction()

# MLIR's headers are most of the compile time, so they are parsed once.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(LanewisePrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
lanewise_set_compile_options(LanewisePrecompiled)
target_precompile_headers(LanewisePrecompiled PRIVATE
  <llvm/ADT/TypeSwitch.h>
  <llvm/Support/FormatVariadic.h>
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/LLVMIR/LLVMDialect.h>
  <mlir/Dialect/Linalg/IR/Linalg.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/Quant/IR/QuantTypes.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Tensor/IR/Tensor.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/IR/IRMapping.h>
  <mlir/IR/Matchers.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>
  <mlir/Transforms/DialectConversion.h>
  <mlir/Transforms/GreedyPatternRewriteDriver.h>)

add_custom_target(LanewiseGeneratedHeaders)

# lanewise_tablegen(<.td under include/lanewise> <suffix> <flag> [<suffix> <flag>]...)
# writes <stem><suffix> at the same place in the build tree. A flag may hold spaces.
function(lanewise_tablegen source)
  string(REGEX REPLACE "\\.td$" "" stem ${source})
  set(includes ${PROJECT_SOURCE_DIR}/include ${MLIR_INCLUDE_DIRS})
  list(TRANSFORM includes PREPEND -I)
  set(outputs)
  while(ARGN)
    list(POP_FRONT ARGN suffix flags)
    separate_arguments(flags)
    set(output ${PROJECT_BINARY_DIR}/include/lanewise/${stem}${suffix})
    get_filename_component(folder ${output} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(OUTPUT ${output}
      COMMAND ${MLIR_TABLEGEN_EXE} ${flags} ${includes} --write-if-changed
              ${PROJECT_SOURCE_DIR}/include/lanewise/${source} -o ${output} -d ${output}.d
      DEPENDS ${PROJECT_SOURCE_DIR}/include/lanewise/${source}
      DEPFILE ${output}.d)
    list(APPEND outputs ${output})
  endwhile()
  string(MAKE_C_IDENTIFIER Generate_${stem} target)
  add_custom_target(${target} DEPENDS ${outputs})
  add_dependencies(LanewiseGeneratedHeaders ${target})
endfunction()

function(lanewise_configure_target target)
  cmake_parse_arguments(ARG "HOT" "" "LINK" ${ARGN})
  target_sources(${target} PRIVATE ${ARG_UNPARSED_ARGUMENTS})
  lanewise_set_compile_options(${target})
  target_link_libraries(${target} PUBLIC ${ARG_LINK})
  add_dependencies(${target} LanewiseGeneratedHeaders)
  if(ARG_HOT)
    target_compile_options(${target} PRIVATE -O2)
  else()
    target_precompile_headers(${target} REUSE_FROM LanewisePrecompiled)
  endif()
endfunction()

# add_lanewise_library(<name> <source>... [HOT] [LINK <library>...])
# HOT is for number crunching: optimized in every build type, without the precompiled header.
function(add_lanewise_library name)
  add_library(${name} STATIC)
  lanewise_configure_target(${name} ${ARGN})
  set_property(GLOBAL APPEND PROPERTY LANEWISE_LIBRARIES ${name})
endfunction()

# add_lanewise_executable(<name> <source>... [HOT] [LINK <library>...])
function(add_lanewise_executable name)
  add_executable(${name})
  # The precompiled header was built as PIC, which Clang won't mix with PIE.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${name} PRIVATE -fPIC)
  lanewise_configure_target(${name} ${ARGN})
endfunction()
