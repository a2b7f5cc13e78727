add_lanewise_library(LanewiseImport
  CutAdvice.cpp
  GraphCut.cpp
  ImportedFunction.cpp
  OtherFormats.cpp
  Refusals.cpp
  UnsupportedOps.cpp
  LINK LanewiseGraphBuilder)

add_subdirectory(GraphBuilder)
add_subdirectory(Image)
add_subdirectory(MLIR)
add_subdirectory(TFLite)
add_subdirectory(ONNX)
