add_lanewise_executable(lanewise-opt lanewise-opt.cpp LINK LanewiseRegistration)
