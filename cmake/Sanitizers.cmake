# Instruments everything for AddressSanitizer, UndefinedBehaviorSanitizer and libFuzzer.

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "LANEWISE_SANITIZE needs Clang")
endif()

# `vptr` and `function` need type information that LLVM's own libraries hide.
add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr,function
  -fno-sanitize-recover=all -fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth
  -fno-omit-frame-pointer -gline-tables-only -UNDEBUG)
add_link_options(-fsanitize=address,undefined)

function(lanewise_tune_instrumentation)
  # LLVM's scheduling classes have another layout where assertions are on.
  if(NOT LLVM_ENABLE_ASSERTIONS)
    target_compile_options(LanewiseMachineCode PRIVATE -DNDEBUG)
  endif()
  # Comparisons guide the fuzzers through the readers. Elsewhere they only slow them.
  foreach(library Import ImportONNX ImportTFLite ImportTOSA LWDialect Driver)
    target_compile_options(Lanewise${library} PRIVATE -fsanitize-coverage=trace-cmp)
  endforeach()
endfunction()
cmake_language(DEFER CALL lanewise_tune_instrumentation)
