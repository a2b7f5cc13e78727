add_lanewise_library(LanewiseCodegen
  InsertHooks.cpp
  LowerABI.cpp
  Pipeline.cpp
  StepPointers.cpp
  LINK LanewiseNeon LanewiseNormalize LanewiseVectorizer
  )
