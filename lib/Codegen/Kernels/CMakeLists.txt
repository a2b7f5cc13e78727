add_lanewise_library(LanewiseAccess
  Access.cpp
  Dependence.cpp
  Sizes.cpp
  LINK LanewiseKernelDialect
  )

# Programs may link this library alone for the passes of the schedule.
add_lanewise_library(LanewiseKernels
  AllowInPlace.cpp
  ApplyStrides.cpp
  CollapseLoops.cpp
  FormKernels.cpp
  FuseKernels.cpp
  FusionMoves.cpp
  PackContractions.cpp
  Ports.cpp
  StructuredOps.cpp
  TensorTable.cpp
  LINK LanewiseCost LanewiseSchedule
  )
