add_lanewise_library(LanewiseAccess
  Access.cpp
  Dependence.cpp
  PositionTable.cpp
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
  SeparateWindows.cpp
  StructuredOps.cpp
  TensorTable.cpp
  UnrollPieces.cpp
  LINK LanewiseCost LanewiseSchedule
  )
