add_lanewise_executable(lanewise lanewise.cpp LINK LanewiseBench LanewiseDriver)
target_compile_definitions(lanewise PRIVATE LANEWISE_VERSION="${PROJECT_VERSION}")
