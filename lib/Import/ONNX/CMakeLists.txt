find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED CONFIG)

add_lanewise_library(LanewiseImportONNX
  BlockOps.cpp
  ContractionOps.cpp
  ElementwiseOps.cpp
  Import.cpp
  NodeBuilder.cpp
  NormalizationOps.cpp
  Operators.cpp
  QuantizationOps.cpp
  QuantizedGroups.cpp
  ReadModel.cpp
  ReadTensor.cpp
  ReductionOps.cpp
  ResizeOps.cpp
  ShapeOps.cpp
  Window.cpp
  LINK LanewiseGraphBuilder LanewiseImport LanewiseReference)
target_link_libraries(LanewiseImportONNX PRIVATE onnx_proto)
