# Compiler and linker settings shared by every target.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# No NDEBUG: assertions guard against programmer errors in release builds too.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
# So that Arm gives the bytes that x86-64 gives.
add_compile_options(-ffp-contract=off -fsigned-char)

# Designated initialisers leave fields out on purpose.
add_compile_options(-Wall -Wextra -Wshadow=local -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 reports these inside std::string and std::optional where there is no fault, and takes
  # the sources of a unity build for headers.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized -Wno-subobject-linkage)
  # Collecting its garbage less often makes GCC a quarter faster on units of this size.
  add_compile_options(-pipe "SHELL:--param ggc-min-heapsize=2000000")
else()
  # Clang reports a deprecated call inside GCC 12's std::stable_sort.
  add_compile_options(-Wno-unknown-warning-option -Wno-deprecated-declarations)
endif()
if(EBB_WERROR)
  add_compile_options(-Werror)
endif()

if(EBB_FUZZ)
  set(EBB_SANITIZE address,undefined,fuzzer-no-link)
endif()
if(EBB_SANITIZE)
  add_compile_options(-fsanitize=${EBB_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
                      -D_GLIBCXX_ASSERTIONS -DEBB_SANITIZED)
  add_link_options(-fsanitize=${EBB_SANITIZE})
endif()

find_program(EBB_CCACHE ccache)
if(EBB_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # So set, ccache takes units that use a precompiled header, and preprocesses none of them twice.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1
                                  ${EBB_CCACHE})
endif()
