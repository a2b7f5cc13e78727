add_subdirectory(LWToLinalg)
add_subdirectory(GraphBuilder)
add_subdirectory(TosaToLW)
