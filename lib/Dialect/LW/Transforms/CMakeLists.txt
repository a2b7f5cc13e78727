lanewise_tablegen(Dialect/LW/Passes.td .h.inc "-gen-pass-decls -name LW")

add_lanewise_library(LanewiseLWTransforms
  ChannelsLast.cpp
  FormRings.cpp
  LowerPrecision.cpp
  QuantizedWeights.cpp
  Simplify.cpp
  TieWeights.cpp
  Winograd.cpp
  LINK
  LanewiseCodegenOptions
  LanewiseGraphBuilder
  LanewiseLWDialect
  LanewiseReference)
