add_lanewise_library(LanewiseRegistration
  Pending.cpp
  Pipeline.cpp
  Registration.cpp
  LINK
  LanewiseCodegen
  LanewiseLWDialect
  LanewiseTosaToLW
  )

add_lanewise_library(LanewiseDriver
  Arguments.cpp
  Commands.cpp
  Compiler.cpp
  Diagnostics.cpp
  Files.cpp
  ImportMLIR.cpp
  Model.cpp
  Npy.cpp
  Progress.cpp
  SelfTest.cpp
  Verify.cpp
  LINK
  LanewiseImport
  LanewiseRegistration
  LanewiseRunner
  )

# Pending.cpp refuses in the place of each library that does not exist yet.
foreach(part Reference ImportTFLite ImportONNX LWToLinalg Codegen)
  if(TARGET Lanewise${part})
    set_property(SOURCE Pending.cpp APPEND PROPERTY COMPILE_DEFINITIONS HAVE_${part})
    if(part MATCHES "Import|Reference")
      target_link_libraries(LanewiseDriver PUBLIC Lanewise${part})
    else()
      target_link_libraries(LanewiseRegistration PUBLIC Lanewise${part})
    endif()
  endif()
endforeach()
