add_subdirectory(Arithmetic)
add_subdirectory(Neon)
