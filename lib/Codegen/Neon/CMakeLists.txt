add_lanewise_library(LanewiseNeon
  Lookup.cpp
  Registers.cpp
  SelectNeon.cpp
  LINK LanewiseArithmetic
  )
