add_lanewise_library(LanewiseGraphBuilder
  Fourier.cpp
  Functions.cpp
  GraphBuilder.cpp
  GraphSizes.cpp
  Indexing.cpp
  OpenShapeOps.cpp
  PackedWeights.cpp
  Regions.cpp
  Selection.cpp
  ShapeArithmetic.cpp
  Suppression.cpp
  Windows.cpp
  LINK LanewiseLWDialect LanewiseSupport)
