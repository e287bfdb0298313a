# What several of our libraries need. What only one needs is found in its folder.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(tl-expected REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(simdjson REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET GLOBAL yaml-0.1)

# Programs that link mimalloc read a large dump a tenth faster. A sanitizer has its own allocator.
# Debian has no archive of mimalloc; tcmalloc is as fast, and works with pages of any size.
find_library(EBB_MIMALLOC mimalloc)
if(EBB_STATIC)
  set(EBB_ALLOCATOR tcmalloc_minimal)
  set(EBB_ALLOCATOR_MACRO EBB_WITH_TCMALLOC)
elseif(EBB_MIMALLOC AND NOT EBB_SANITIZE)
  set(EBB_ALLOCATOR ${EBB_MIMALLOC})
  set(EBB_ALLOCATOR_MACRO EBB_WITH_MIMALLOC)
endif()

if(EBB_TESTS)
  find_package(GTest REQUIRED)
endif()

# Sets `out` to the libraries named after it: as archives for those that match `pattern`, if
# EBB_STATIC_GRPC is on and all of them have one. gRPC is some fifty shared libraries, and loading
# them took more than half of every command's start.
function(ebb_static_where_possible out pattern)
  set(names ${ARGN})
  list(REMOVE_DUPLICATES names)
  set(${out} ${names} PARENT_SCOPE)
  set(archives ${names})
  list(FILTER archives INCLUDE REGEX "${pattern}")
  list(FILTER names EXCLUDE REGEX "${pattern}")
  set(paths "")
  foreach(name IN LISTS archives)
    unset(path)
    find_library(path lib${name}.a NO_CACHE)
    if(NOT path OR NOT EBB_STATIC_GRPC OR NOT LINUX)
      return()
    endif()
    list(APPEND paths ${path})
  endforeach()
  # One item, or CMake would merge the brackets of two groups.
  list(JOIN paths " " paths)
  set(${out} "-Wl,--start-group ${paths} -Wl,--end-group" ${names} PARENT_SCOPE)
endfunction()

# Abseil is linked as gRPC links it, so that a program has one copy.
pkg_check_modules(absl REQUIRED absl_time)
ebb_static_where_possible(absl_libraries "^absl_" ${absl_STATIC_LIBRARIES})
add_library(ebb_absl_time INTERFACE)
target_include_directories(ebb_absl_time SYSTEM INTERFACE ${absl_INCLUDE_DIRS})
target_link_directories(ebb_absl_time INTERFACE ${absl_LIBRARY_DIRS})
target_link_libraries(ebb_absl_time INTERFACE ${absl_libraries})
