add_lanewise_executable(lanewise-cycles lanewise-cycles.cpp LINK LanewiseCycleModel)
