cmake_minimum_required(VERSION 3.20)
project(HostCompiler LANGUAGES C CXX)

find_package(Lanewise 0.1 REQUIRED COMPONENTS C Compiler)

# An MLIR compiler that hands part of each module to Lanewise.
add_executable(host-compiler host-compiler.cpp)
target_link_libraries(host-compiler PRIVATE Lanewise::Registration)

# A program that knows nothing of MLIR, and compiles from memory.
add_executable(from-memory from-memory.c)
target_link_libraries(from-memory PRIVATE Lanewise::C)
