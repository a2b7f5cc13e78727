lanewise_tablegen(Dialect/Kernel/KernelDialect.td
  .h.inc -gen-dialect-decls .cpp.inc -gen-dialect-defs)
lanewise_tablegen(Dialect/Kernel/KernelAttrs.td
  .h.inc -gen-attrdef-decls .cpp.inc -gen-attrdef-defs
  Enums.h.inc -gen-enum-decls Enums.cpp.inc -gen-enum-defs)
lanewise_tablegen(Dialect/Kernel/KernelOps.td
  .h.inc -gen-op-decls .cpp.inc -gen-op-defs
  Enums.h.inc -gen-enum-decls Enums.cpp.inc -gen-enum-defs)
lanewise_tablegen(Dialect/Kernel/ScalarOps.td
  .h.inc -gen-op-decls .cpp.inc -gen-op-defs
  Enums.h.inc -gen-enum-decls Enums.cpp.inc -gen-enum-defs)

add_lanewise_library(LanewiseKernelDialect
  KernelAttrs.cpp
  KernelOps.cpp
  LaneBuilder.cpp
  Lanes.cpp
  ScalarOps.cpp
  )
