add_lanewise_library(LanewiseNeon
  Lookup.cpp
  Picks.cpp
  Registers.cpp
  SelectNeon.cpp
  LINK LanewiseArithmetic
  )
