add_lanewise_executable(lanewise-back-end lanewise-back-end.cpp HOT LINK LanewiseTarget)
