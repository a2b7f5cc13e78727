# The one library of the Python wheel: the C API and both commands, with LLVM inside and hidden.

add_library(LanewiseBundle SHARED EXCLUDE_FROM_ALL arc4random.c $<TARGET_OBJECTS:LanewiseCObjects>)
set(exports ${PROJECT_SOURCE_DIR}/lib/CAPI/exports.map ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(LanewiseBundle PROPERTIES
  OUTPUT_NAME lanewise-bundle LINKER_LANGUAGE CXX LINK_DEPENDS "${exports}")
list(TRANSFORM exports PREPEND LINKER:--version-script=)
target_link_options(LanewiseBundle PRIVATE ${exports} LINKER:--as-needed,--gc-sections,-z,defs,-s)

# Each tool's own object serves, with its `main` renamed.
foreach(tool lanewise lanewise-opt)
  string(MAKE_C_IDENTIFIER ${tool}_main main)
  set(object "$<FILTER:$<TARGET_OBJECTS:${tool}>,INCLUDE,/${tool}\\.cpp\\.o$>")
  add_custom_command(OUTPUT ${main}.o
    COMMAND ${CMAKE_OBJCOPY} --redefine-sym main=${main} ${object} ${main}.o
    DEPENDS ${tool} VERBATIM)
  target_sources(LanewiseBundle PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${main}.o)
endforeach()

# Files stand for the targets, which would bring LLVM's shared libraries along.
get_property(libraries GLOBAL PROPERTY LANEWISE_LIBRARIES)
list(APPEND libraries LanewiseRuntime)
add_dependencies(LanewiseBundle ${libraries})
if(EXISTS ${LLVM_LIBRARY_DIR}/libMLIRIR.a AND EXISTS ${LLVM_LIBRARY_DIR}/libLLVMCore.a)
  file(GLOB archives ${LLVM_LIBRARY_DIR}/libLLVM*.a ${LLVM_LIBRARY_DIR}/libMLIR*.a)
else()
  # The wheel then gets copies of these.
  set(archives MLIR LLVM)
endif()
foreach(library ${libraries})
  list(PREPEND archives $<TARGET_FILE:${library}>)
endforeach()

# Protocol Buffers' static library cannot join a shared one, so the wheel gets a copy of its own.
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED CONFIG)
find_package(Threads REQUIRED)
target_link_libraries(LanewiseBundle PRIVATE -Wl,--start-group ${archives} -Wl,--end-group
  onnx_proto $<TARGET_NAME_IF_EXISTS:ZLIB::ZLIB> $<TARGET_NAME_IF_EXISTS:zstd::libzstd_static>
  ${LANEWISE_PNG_LIBRARY} ${LANEWISE_JPEG_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
