add_lanewise_library(LanewiseCost
  CostModel.cpp
  LINK LanewiseAccess LanewiseCodegenOptions
  )
