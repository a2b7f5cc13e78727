add_subdirectory(LinalgToLW)
add_subdirectory(LWToLinalg)
add_subdirectory(TosaToLW)
