find_package(GTest REQUIRED)

# add_lanewise_unittest(<name> <source>... [HOT] [LINK <library>...])
function(add_lanewise_unittest name)
  add_lanewise_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gmock_main)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_lanewise_unittest(RunnerTest RunnerTest.cpp LINK LanewiseRunner)
add_lanewise_unittest(RuntimeTest RuntimeTest.cpp LINK LanewiseRuntime)
add_lanewise_unittest(InterpreterTest InterpreterTest.cpp LINK LanewiseReference)
add_lanewise_unittest(ArithmeticSearchTest ArithmeticSearchTest.cpp LINK LanewiseArithmeticSearch)
