# Installs `bundle`, and the libraries that it needs but manylinux does not promise.

file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${bundle} RESOLVED_DEPENDENCIES_VAR needed
  PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|dl|gcc_s|m|pthread|rt|stdc\\+\\+|z)\\.so")

foreach(library ${bundle} ${needed})
  get_filename_component(name ${library} NAME)
  # A wheel holds no symbolic links.
  get_filename_component(real ${library} REALPATH)
  file(INSTALL ${real} DESTINATION ${CMAKE_INSTALL_PREFIX}/lanewise/lib RENAME ${name})
endforeach()

# The notices that their licences ask for, where Debian keeps them.
file(GLOB notices /usr/share/doc/libprotobuf[0-9]*/copyright /usr/share/doc/libonnx[0-9]/copyright
  /usr/share/doc/libzstd1/copyright /usr/share/doc/libllvm22/copyright)
foreach(notice ${notices})
  string(REGEX REPLACE ".*/(.*)/copyright" "\\1" package ${notice})
  file(INSTALL ${notice} DESTINATION ${CMAKE_INSTALL_PREFIX}/lanewise/lib/notices RENAME ${package})
endforeach()
