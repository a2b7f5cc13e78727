add_lanewise_library(LanewiseCodegen
  LowerABI.cpp
  Pipeline.cpp
  StepPointers.cpp
  LINK LanewiseNeon LanewiseNormalize LanewiseVectorizer
  )
