add_lanewise_library(LanewiseRegistration
  Registration.cpp
  LINK
  LanewiseNeon
  LanewiseLWDialect
  )
