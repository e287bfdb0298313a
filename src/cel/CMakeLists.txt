pkg_check_modules(re2 REQUIRED IMPORTED_TARGET GLOBAL re2)
ebb_library(cel USES model)
target_link_libraries(ebb_cel PRIVATE PkgConfig::re2)
