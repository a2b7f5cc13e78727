add_lanewise_library(LanewiseReferenceMath HOT
  DotProducts.cpp
  FixedPoint.cpp
  Tensor.cpp)

add_lanewise_library(LanewiseReference
  BinaryOps.cpp
  ConstantBudget.cpp
  ContractionOps.cpp
  ConversionOps.cpp
  Evaluate.cpp
  Folding.cpp
  Interpreter.cpp
  ReductionOps.cpp
  ShapeOps.cpp
  SizedOps.cpp
  UnaryOps.cpp
  LINK LanewiseLWDialect LanewiseReferenceMath)
