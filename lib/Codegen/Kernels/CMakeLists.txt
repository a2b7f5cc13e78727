add_lanewise_library(LanewiseKernels
  Access.cpp
  AllowInPlace.cpp
  ApplyStrides.cpp
  CollapseLoops.cpp
  FormKernels.cpp
  FuseKernels.cpp
  FusionMoves.cpp
  OutlineKernels.cpp
  PackContractions.cpp
  PlanWorkspace.cpp
  Ports.cpp
  ShareKernels.cpp
  Sizes.cpp
  StructuredOps.cpp
  TensorTable.cpp
  LINK LanewiseCodegenOptions LanewiseKernelDialect
  )
