add_lanewise_library(LanewiseNormalize
  ArgExtremum.cpp
  Bodies.cpp
  BodyAssertions.cpp
  ControlFlow.cpp
  Extrema.cpp
  NormalizeLinalg.cpp
  Reductions.cpp
  StorageTypes.cpp
  TensorOps.cpp
  LINK LanewiseKernelDialect
  )
