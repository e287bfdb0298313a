pkg_check_modules(re2 REQUIRED IMPORTED_TARGET GLOBAL re2)

# Debian compiles cpp-httplib into a library. Elsewhere it is one header, whose CMake package would
# turn on TLS and every compression that it finds.
add_library(ebb_httplib INTERFACE)
pkg_check_modules(httplib QUIET IMPORTED_TARGET GLOBAL cpp-httplib)
if(httplib_FOUND)
  target_link_libraries(ebb_httplib INTERFACE PkgConfig::httplib)
else()
  find_path(EBB_HTTPLIB_FOLDER httplib.h REQUIRED)
  find_package(ZLIB REQUIRED GLOBAL)
  target_include_directories(ebb_httplib SYSTEM INTERFACE ${EBB_HTTPLIB_FOLDER})
  target_compile_definitions(ebb_httplib INTERFACE CPPHTTPLIB_ZLIB_SUPPORT)
  target_link_libraries(ebb_httplib INTERFACE ZLIB::ZLIB)
endif()

ebb_library(observe USES live)
target_link_libraries(ebb_observe PRIVATE ebb_httplib PkgConfig::re2)
