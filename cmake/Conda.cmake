# The toolchain file for conda-forge's compiler and libraries, which make puts in .tools/conda.
cmake_path(SET EBB_CONDA NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../.tools/conda")

set(CMAKE_CXX_COMPILER "${EBB_CONDA}/bin/clang++")
set(CMAKE_PREFIX_PATH "${EBB_CONDA}")
# The system's libraries were built for another compiler, or against other versions of these.
set(CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local /opt/homebrew /opt/local)
set(PKG_CONFIG_EXECUTABLE "${EBB_CONDA}/bin/pkg-config" CACHE FILEPATH "")
set(EBB_STATIC_GRPC OFF CACHE BOOL "")

# Installed programs load the copies that cmake/BundleLibraries.cmake makes.
if(CMAKE_HOST_APPLE)
  set(CMAKE_INSTALL_RPATH "@loader_path/../lib/ebb")
  set(CMAKE_OSX_SYSROOT macosx CACHE STRING "")
  # The programs load conda-forge's libc++, so what the system's lacks does not matter.
  set(CMAKE_CXX_FLAGS_INIT -D_LIBCPP_DISABLE_AVAILABILITY)
else()
  set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib/ebb")
  # Else CMake pads the path with empty entries, which name the current folder. The compiler adds
  # the environment's own.
  set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
endif()
