lanewise_tablegen(Conversion/LWToLinalg.td .h.inc "-gen-pass-decls -name LWToLinalg")

add_lanewise_library(LanewiseLWToLinalg
  Binary.cpp
  Contraction.cpp
  Conversion.cpp
  FixedPoint.cpp
  Gather.cpp
  Generic.cpp
  LWToLinalg.cpp
  Normalization.cpp
  Reduction.cpp
  Resize.cpp
  Scalar.cpp
  Shape.cpp
  Tensors.cpp
  Unary.cpp
  LINK
  LanewiseCodegenOptions
  LanewiseKernelDialect
  LanewiseLWDialect
  LanewiseLWTransforms
  LanewiseQuant)
