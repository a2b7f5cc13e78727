find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED CONFIG)

add_lanewise_library(LanewiseImportONNX
  AttentionOps.cpp
  BlockOps.cpp
  ConstantOps.cpp
  ContractionOps.cpp
  ControlOps.cpp
  CustomOps.cpp
  Doubles.cpp
  EinsumOps.cpp
  ElementwiseOps.cpp
  Import.cpp
  IndexingOps.cpp
  LossOps.cpp
  NodeBuilder.cpp
  NodeImporter.cpp
  NormalizationOps.cpp
  Operators.cpp
  QLinearOps.cpp
  QuantizationOps.cpp
  ReadModel.cpp
  ReadTensor.cpp
  RecurrentOps.cpp
  ReductionOps.cpp
  ResizeOps.cpp
  SelectionOps.cpp
  SequenceOps.cpp
  ShapeOps.cpp
  SignalOps.cpp
  SortNodes.cpp
  TrigonometricOps.cpp
  WarpOps.cpp
  Window.cpp
  LINK LanewiseGraphBuilder LanewiseImport LanewiseReference)
target_link_libraries(LanewiseImportONNX PRIVATE onnx_proto)
