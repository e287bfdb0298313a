# A folder with a CMakeLists.txt is one library or test program. Its subfolders belong to it, unless
# they have one of their own.

# Adds every folder below `root` that has a CMakeLists.txt.
function(ebb_add_folders root)
  file(GLOB_RECURSE lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${root}/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# The .cc files of this folder's target, relative to the project.
function(ebb_own_sources out)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.cc)
  file(GLOB_RECURSE lists RELATIVE ${PROJECT_SOURCE_DIR} CMakeLists.txt)
  file(RELATIVE_PATH here ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_LIST_FILE})
  list(REMOVE_ITEM lists ${here})
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    list(FILTER sources EXCLUDE REGEX "^${folder}/")
  endforeach()
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

# A unit names its parts by relative path, so it is the same in every checkout and ccache can share
# the result.
function(ebb_write_unit name)
  list(TRANSFORM ARGN REPLACE "^(src|tests)/(.*)$" "#include \"\\2\"\n")
  string(JOIN "" text ${ARGN})
  file(CONFIGURE OUTPUT ${name}.cc CONTENT "${text}" @ONLY)
endfunction()

# One unit for each subfolder named after `out`, and one for the rest.
function(ebb_units name out)
  ebb_own_sources(sources)
  if(NOT EBB_UNITY)
    list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/)
    set(${out} ${sources} PARENT_SCOPE)
    return()
  endif()
  file(RELATIVE_PATH here ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(units ${name}.cc)
  foreach(folder IN LISTS ARGN)
    set(part ${sources})
    list(FILTER part INCLUDE REGEX "^${here}/${folder}/")
    list(REMOVE_ITEM sources ${part})
    ebb_write_unit(${name}_${folder} ${part})
    list(APPEND units ${name}_${folder}.cc)
  endforeach()
  ebb_write_unit(${name} ${sources})
  list(TRANSFORM units PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
  set(${out} ${units} PARENT_SCOPE)
endfunction()

# ebb_library(NAME [USES name...] [LIBS library...] [APART subfolder...]): the library ebb_NAME.
function(ebb_library name)
  cmake_parse_arguments(ARG "" "" "USES;LIBS;APART" ${ARGN})
  ebb_units(${name} sources ${ARG_APART})
  list(TRANSFORM ARG_USES PREPEND ebb_)
  add_library(ebb_${name} STATIC ${sources})
  target_include_directories(ebb_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(ebb_${name} PUBLIC ${ARG_USES} ${ARG_LIBS})
  ebb_use_precompiled(ebb_${name} source)
endfunction()

# Test bodies are long and run once, so optimising them costs more than it saves.
function(ebb_test_code target)
  target_compile_options(${target} PRIVATE -O0)
  ebb_use_precompiled(${target} test)
endfunction()

# ebb_test(NAME [TIMED] [USES name...] [LIBS library...]): the program NAME_test. TIMED gives it the
# label `timed`: it has time-outs on the real clock, so it must not be starved of the processor.
function(ebb_test name)
  cmake_parse_arguments(ARG "TIMED" "" "USES;LIBS" ${ARGN})
  ebb_units(${name}_tests sources)
  list(TRANSFORM ARG_USES PREPEND ebb_)
  add_executable(${name}_test ${sources})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  ebb_test_code(${name}_test)
  target_link_libraries(${name}_test PRIVATE ${ARG_USES} ${ARG_LIBS} ebb_support GTest::gmock_main)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS unit)
  if(ARG_TIMED)
    set_property(TEST ${name} APPEND PROPERTY LABELS timed)
  endif()
  add_dependencies(unit-tests ${name}_test)
endfunction()
