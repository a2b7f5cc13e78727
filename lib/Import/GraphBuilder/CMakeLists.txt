add_lanewise_library(LanewiseGraphBuilder
  Fourier.cpp
  Functions.cpp
  GraphBuilder.cpp
  GraphSizes.cpp
  Indexing.cpp
  OpenShapeOps.cpp
  PackedWeights.cpp
  Regions.cpp
  ShapeArithmetic.cpp
  Windows.cpp
  LINK LanewiseLWDialect LanewiseSupport)
