add_lanewise_library(LanewiseImport
  GraphCut.cpp
  Refusals.cpp)

add_subdirectory(TFLite)
add_subdirectory(ONNX)
