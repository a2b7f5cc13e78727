add_executable(program program.cpp)
target_link_libraries(program PRIVATE Lanewise::Driver)
