lanewise_tablegen(Codegen/Arithmetic/Passes.td .h.inc "-gen-pass-decls -name Arithmetic")

add_lanewise_library(LanewiseArithmetic
  ExpandScalarOps.cpp
  FloatEmulation.cpp
  LaneBuilder.cpp
  SelectArithmetic.cpp
  LINK LanewiseCodegenOptions LanewiseKernelDialect
  )
