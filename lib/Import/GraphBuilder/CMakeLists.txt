add_lanewise_library(LanewiseGraphBuilder
  GraphBuilder.cpp
  PackedWeights.cpp
  LINK LanewiseLWDialect)
