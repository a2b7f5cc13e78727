add_lanewise_library(LanewiseNormalize
  ArgExtremum.cpp
  Bodies.cpp
  BodyBranches.cpp
  ControlFlow.cpp
  Extrema.cpp
  Gathers.cpp
  MathFunctions.cpp
  NormalizeLinalg.cpp
  Reductions.cpp
  StorageTypes.cpp
  TensorOps.cpp
  LINK LanewiseKernelDialect LanewiseSupport
  )
