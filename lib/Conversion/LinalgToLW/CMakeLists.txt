add_lanewise_library(LanewiseLinalgToLW
  Contractions.cpp
  Elementwise.cpp
  IntegerEpilogues.cpp
  JoinConversions.cpp
  LinalgToLW.cpp
  Quantization.cpp
  Reductions.cpp
  Windows.cpp
  LINK LanewiseGraphBuilder LanewiseImport)
