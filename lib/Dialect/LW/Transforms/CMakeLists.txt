lanewise_tablegen(Dialect/LW/Passes.td .h.inc "-gen-pass-decls -name LW")

add_lanewise_library(LanewiseLWTransforms
  ChannelsLast.cpp
  Simplify.cpp
  LINK
  LanewiseCodegenOptions
  LanewiseLWDialect
  LanewiseReference)
