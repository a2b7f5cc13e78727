add_lanewise_library(LanewiseGraphBuilder
  GraphBuilder.cpp
  LINK LanewiseLWDialect)
