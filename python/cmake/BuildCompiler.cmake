# Gives Lanewise::Bundle and Lanewise::Runtime from a build of the compiler. That takes many
# minutes, so an existing build is used: the folder $LANEWISE_BUILD, or else that of ./dev.

if(DEFINED ENV{LANEWISE_BUILD})
  get_filename_component(build "$ENV{LANEWISE_BUILD}" ABSOLUTE BASE_DIR ${root})
elseif(EXISTS ${root}/build/build.ninja)
  set(build ${root}/build)
else()
  set(build ${PROJECT_BINARY_DIR}/compiler)
endif()

if(NOT EXISTS ${build}/cmake_install.cmake)
  # As in ./dev: -O1 builds sooner, and most of the work is in LLVM's optimized libraries.
  set(options -DCMAKE_BUILD_TYPE=Release "-DCMAKE_CXX_FLAGS_RELEASE=-O1 -DNDEBUG"
    -DLANEWISE_BUILD_TESTS=OFF -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM})
  # $CXX is no choice of the user's here: the build back end sets it to Python's own compiler.
  find_program(clang clang-22)
  find_program(clangxx clang++-22)
  find_program(lld ld.lld-22)
  if(clang AND clangxx)
    list(APPEND options -DCMAKE_C_COMPILER=${clang} -DCMAKE_CXX_COMPILER=${clangxx})
    if(lld)
      list(APPEND options
        -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld-22 -DCMAKE_SHARED_LINKER_FLAGS=-fuse-ld=lld-22)
    endif()
  endif()
  execute_process(COMMAND ${CMAKE_COMMAND} -S ${root} -B ${build} -G ${CMAKE_GENERATOR} ${options}
    RESULT_VARIABLE failed)
  if(failed)
    file(REMOVE ${build}/cmake_install.cmake ${build}/CMakeCache.txt)
    message(FATAL_ERROR
      "Lanewise's compiler cannot be built here; the error above says what is missing. It needs "
      "LLVM and MLIR 22, FlatBuffers with flatc, and ONNX with Protocol Buffers. On Debian 12, "
      "`./dev build` in a checkout installs them. README.md covers other systems.")
  endif()
endif()

# A compiler process may take 1.5 GiB.
cmake_host_system_information(RESULT jobs QUERY NUMBER_OF_LOGICAL_CORES)
cmake_host_system_information(RESULT mebibytes QUERY TOTAL_PHYSICAL_MEMORY)
math(EXPR fitting "(${mebibytes} + 1535) / 1536")
if(DEFINED ENV{CMAKE_BUILD_PARALLEL_LEVEL})
  set(jobs $ENV{CMAKE_BUILD_PARALLEL_LEVEL})
elseif(fitting LESS jobs)
  set(jobs ${fitting})
endif()

set(bundle ${build}/lib/liblanewise-bundle.so)
set(runtime ${build}/lib/liblanewise-runtime.a)
# Not a step of this build, whose clean would then delete another build's files.
execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
  ${CMAKE_COMMAND} --build ${build} --parallel ${jobs} --target LanewiseBundle LanewiseRuntime)

add_library(Lanewise::Bundle SHARED IMPORTED)
add_library(Lanewise::Runtime STATIC IMPORTED)
set_target_properties(Lanewise::Bundle PROPERTIES IMPORTED_LOCATION ${bundle})
set_target_properties(Lanewise::Runtime PROPERTIES
  IMPORTED_LOCATION ${runtime} INTERFACE_INCLUDE_DIRECTORIES ${root}/include)
