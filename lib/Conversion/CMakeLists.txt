add_subdirectory(LWToLinalg)
add_subdirectory(TosaToLW)
