add_subdirectory(lanewise)
add_subdirectory(lanewise-cycles)
add_subdirectory(lanewise-opt)
add_subdirectory(lanewise-support-table)
