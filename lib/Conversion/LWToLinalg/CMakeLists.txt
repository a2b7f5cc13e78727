lanewise_tablegen(Conversion/LWToLinalg.td .h.inc "-gen-pass-decls -name LWToLinalg")

add_lanewise_library(LanewiseLWToLinalg
  Binary.cpp
  Contraction.cpp
  Control.cpp
  Conversion.cpp
  FixedPoint.cpp
  Gather.cpp
  Generic.cpp
  LWToLinalg.cpp
  Normalization.cpp
  Pool.cpp
  Reduction.cpp
  Resize.cpp
  ResultSizes.cpp
  Scalar.cpp
  Shape.cpp
  Sized.cpp
  Tensors.cpp
  Unary.cpp
  LINK
  LanewiseCodegenOptions
  LanewiseKernelDialect
  LanewiseLWDialect
  LanewiseLWTransforms
  LanewiseQuant)
