//===- LWOps.td - All ops of the lw dialect ----------------*- tablegen -*-===//

#ifndef LANEWISE_DIALECT_LW_LWOPS_TD
#define LANEWISE_DIALECT_LW_LWOPS_TD

include "lanewise/Dialect/LW/BinaryOps.td"
include "lanewise/Dialect/LW/ContractionOps.td"
include "lanewise/Dialect/LW/ControlOps.td"
include "lanewise/Dialect/LW/ConversionOps.td"
include "lanewise/Dialect/LW/ReductionOps.td"
include "lanewise/Dialect/LW/ShapeOps.td"
include "lanewise/Dialect/LW/SizedOps.td"
include "lanewise/Dialect/LW/UnaryOps.td"

#endif // LANEWISE_DIALECT_LW_LWOPS_TD
