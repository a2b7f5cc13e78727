add_lanewise_library(LanewiseAccess
  Access.cpp
  Contraction.cpp
  Dependence.cpp
  PositionTable.cpp
  Sizes.cpp
  LINK LanewiseKernelDialect LanewiseSupport
  )

# Programs may link this library alone for the passes of the schedule.
add_lanewise_library(LanewiseKernels
  AllowInPlace.cpp
  ApplyStrides.cpp
  CollapseLoops.cpp
  Contractions/ByteFactors.cpp
  Contractions/ByteProducts.cpp
  Contractions/ConstantTables.cpp
  Contractions/Nibbles.cpp
  Contractions/Outliers.cpp
  Contractions/PackContractions.cpp
  Contractions/SideNests.cpp
  Contractions/Tiles.cpp
  Contractions/Unpacking.cpp
  Contractions/WindowPairs.cpp
  FormKernels.cpp
  FormPieces.cpp
  FormRegions.cpp
  FuseKernels.cpp
  FusionMoves.cpp
  Ports.cpp
  SeparateWindows.cpp
  StructuredOps.cpp
  TensorTable.cpp
  UnrollPieces.cpp
  LINK LanewiseCost LanewiseSchedule
  )
