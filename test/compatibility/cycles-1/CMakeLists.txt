add_executable(cycles cycles.cpp)
target_link_libraries(cycles PRIVATE Lanewise::CycleModel)
