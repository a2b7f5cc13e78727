add_lanewise_library(LanewiseTosaToLW
  ElementwiseOps.cpp
  StructuredOps.cpp
  TosaToLW.cpp
  LINK LanewiseGraphBuilder LanewiseImport)
