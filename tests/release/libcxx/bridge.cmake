# Given as CMAKE_PROJECT_INCLUDE, this builds as on a Mac: with libc++ and a Mac's integer types.
# On Linux, conda-forge's C++ libraries are made for libstdc++, whose strings differ. So fmt comes
# from its headers, and RE2 and Abseil are called through bridge.h. simdjson is passed no strings.
# That links the plugin. What needs gRPC or GoogleTest can only be compiled.
add_library(libstdcxx_side SHARED ${CMAKE_CURRENT_LIST_DIR}/libstdcxx_side.cc)
target_link_libraries(libstdcxx_side PRIVATE re2 absl_time absl_time_zone)

# Hidden, or the stand-in for RE2's class would take the place of the real one.
add_compile_options(-stdlib=libc++ -fvisibility=hidden -DFMT_HEADER_ONLY)
add_link_options(-stdlib=libc++ -Wl,-rpath,${CMAKE_BINARY_DIR})
# include_directories would reach back to libstdcxx_side.
add_compile_options(-I${CMAKE_CURRENT_LIST_DIR} -isystem${CMAKE_CURRENT_LIST_DIR}/mac)

add_library(libcxx_side STATIC ${CMAKE_CURRENT_LIST_DIR}/libcxx_side.cc)
target_compile_features(libcxx_side PRIVATE cxx_std_20)
target_link_libraries(libcxx_side PRIVATE libstdcxx_side)
link_libraries(libcxx_side)
