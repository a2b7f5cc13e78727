lanewise_tablegen(Codegen/Arithmetic/Passes.td .h.inc "-gen-pass-decls -name Arithmetic")

add_lanewise_library(LanewiseArithmeticSearch
  CubicSearch.cpp
  LinearBounds.cpp
  PairSearch.cpp
  Program.cpp
  RatioSearch.cpp
  RowSearch.cpp
  HOT
  )

add_lanewise_library(LanewiseArithmetic
  Attempt.cpp
  Blends.cpp
  ByteFunctions.cpp
  Cone.cpp
  ExpandScalarOps.cpp
  ExpandToUpstream.cpp
  FloatEmulation.cpp
  Floats.cpp
  Folding.cpp
  HalfFunctions.cpp
  LLVMWorkarounds.cpp
  Narrowing.cpp
  Products.cpp
  Ranges.cpp
  Reductions.cpp
  ScalarExpansions.cpp
  SelectArithmetic.cpp
  Tables.cpp
  Tail.cpp
  Transcendentals.cpp
  LINK LanewiseAccess LanewiseArithmeticSearch LanewiseCodegenOptions LanewiseKernelDialect
  )
