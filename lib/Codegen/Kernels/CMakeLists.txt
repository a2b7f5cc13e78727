add_lanewise_library(LanewiseKernels
  Access.cpp
  CollapseLoops.cpp
  FormKernels.cpp
  FuseKernels.cpp
  FusionMoves.cpp
  OutlineKernels.cpp
  PackContractions.cpp
  PlanWorkspace.cpp
  Sizes.cpp
  StructuredOps.cpp
  TensorTable.cpp
  LINK LanewiseCodegenOptions LanewiseKernelDialect
  )
