lanewise_tablegen(Dialect/LW/LWInterfaces.td
  .h.inc -gen-op-interface-decls
  .cpp.inc -gen-op-interface-defs)
lanewise_tablegen(Dialect/LW/LWOps.td
  .h.inc -gen-op-decls
  .cpp.inc -gen-op-defs
  Dialect.h.inc "-gen-dialect-decls -dialect=lw"
  Dialect.cpp.inc "-gen-dialect-defs -dialect=lw"
  Enums.h.inc -gen-enum-decls
  Enums.cpp.inc -gen-enum-defs)

add_lanewise_library(LanewiseLWDialect
  ChannelAxes.cpp
  Constants.cpp
  ContractionOps.cpp
  ControlOps.cpp
  Folders.cpp
  Framing.cpp
  LWDialect.cpp
  PointwiseOps.cpp
  ReductionOps.cpp
  ShapeOps.cpp
  SizedOps.cpp
  State.cpp
  SumBounds.cpp
  Types.cpp
  Verification.cpp)

add_subdirectory(Transforms)
