add_lanewise_library(LanewiseQuant FixedPoint.cpp Tables.cpp HOT)
