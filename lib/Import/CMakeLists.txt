add_lanewise_library(LanewiseImport
  GraphCut.cpp
  ImportedFunction.cpp
  Refusals.cpp)

add_subdirectory(TFLite)
add_subdirectory(ONNX)
