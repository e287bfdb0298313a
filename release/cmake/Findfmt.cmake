# Debian has no archive of fmt. One unit holds its functions, so that the others need not.
if(NOT TARGET fmt::fmt)
  add_library(ebb_fmt STATIC ${PROJECT_SOURCE_DIR}/release/fmt_functions.cc)
  add_library(fmt::fmt ALIAS ebb_fmt)
endif()
