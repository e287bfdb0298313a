# The toolchain file for release files: -DEBB_ARCH=amd64|arm64 -DCMAKE_SYSROOT=what sysroot.py made.
set(EBB_STATIC ON)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES EBB_ARCH)

set(CMAKE_SYSTEM_NAME Linux)
if(EBB_ARCH STREQUAL "amd64")
  set(CMAKE_SYSTEM_PROCESSOR x86_64)
elseif(EBB_ARCH STREQUAL "arm64")
  set(CMAKE_SYSTEM_PROCESSOR aarch64)
else()
  message(FATAL_ERROR "EBB_ARCH must be amd64 or arm64")
endif()
set(CMAKE_LIBRARY_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)

set(CMAKE_CXX_COMPILER clang++-19)
set(CMAKE_CXX_COMPILER_TARGET ${CMAKE_LIBRARY_ARCHITECTURE})
set(CMAKE_CXX_FLAGS "-fPIE -ffunction-sections -fdata-sections")
# The programs do not show where they were built.
string(APPEND CMAKE_CXX_FLAGS " \"-ffile-prefix-map=${CMAKE_SOURCE_DIR}/=\""
       " \"-ffile-prefix-map=${CMAKE_BINARY_DIR}/=\" \"-ffile-prefix-map=${CMAKE_SYSROOT}/=/\"")
set(CMAKE_EXE_LINKER_FLAGS "-fuse-ld=lld-19 -static-pie")

# Nothing but programs comes from the machine that builds.
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_PATH} "")
set(ENV{PKG_CONFIG_SYSROOT_DIR} ${CMAKE_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${CMAKE_SYSROOT}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/pkgconfig)

# For the packages whose own CMake files know only the shared library.
set(CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
