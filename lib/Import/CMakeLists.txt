add_lanewise_library(LanewiseImport
  GraphCut.cpp
  Refusals.cpp)
