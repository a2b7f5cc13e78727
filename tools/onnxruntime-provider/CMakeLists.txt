# The execution provider, which is built where ONNX Runtime's headers are. It links none of its code.

find_path(ONNXRUNTIME_INCLUDE_DIR core/providers/utils/ort_graph_to_proto.h
  HINTS ${PROJECT_BINARY_DIR}/onnxruntime PATH_SUFFIXES include/onnxruntime onnxruntime)
if(NOT ONNXRUNTIME_INCLUDE_DIR)
  message(STATUS "Without ONNX Runtime's headers, its execution provider is not built")
  return()
endif()

find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED CONFIG)
find_package(ZLIB REQUIRED)

add_library(LanewiseOnnxRuntime MODULE
  Compiler.cpp Factory.cpp Kernel.cpp Partition.cpp Provider.cpp SavedCode.cpp Subgraph.cpp)
target_include_directories(LanewiseOnnxRuntime SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
target_compile_definitions(LanewiseOnnxRuntime PRIVATE ORT_API_MANUAL_INIT)
target_compile_options(LanewiseOnnxRuntime PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
target_link_libraries(LanewiseOnnxRuntime PRIVATE LanewiseC LanewiseRuntime onnx_proto ZLIB::ZLIB)
target_link_options(LanewiseOnnxRuntime PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(LanewiseOnnxRuntime PROPERTIES
  OUTPUT_NAME lanewise-onnxruntime CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
