add_lanewise_library(LanewiseImport
  CutAdvice.cpp
  GraphCut.cpp
  ImportedFunction.cpp
  OtherFormats.cpp
  QuantizedGroups.cpp
  Refusals.cpp
  UnsupportedOps.cpp
  LINK LanewiseGraphBuilder)

find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
find_program(FLATC_EXECUTABLE flatc REQUIRED)

add_subdirectory(GraphBuilder)
add_subdirectory(Image)
add_subdirectory(MLIR)
add_subdirectory(TFLite)
add_subdirectory(TOSA)
add_subdirectory(ONNX)
