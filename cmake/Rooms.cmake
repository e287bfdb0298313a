# A room is a folder under src/: one library, which links only the rooms that it may use.

# Adds every folder below `root` that has a CMakeLists.txt.
function(ebb_add_rooms root)
  file(GLOB_RECURSE lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${root}/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# A unity source that names its parts by relative path is the same in every checkout, so ccache
# can share the result.
function(ebb_sources target out)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.cc)
  if(NOT EBB_UNITY)
    list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/)
    set(${out} ${sources} PARENT_SCOPE)
    return()
  endif()
  list(TRANSFORM sources REPLACE "^(src|tests)/(.*)$" "#include \"\\2\"\n")
  string(JOIN "" text ${sources})
  file(CONFIGURE OUTPUT ${target}.cc CONTENT "${text}" @ONLY)
  set(${out} ${CMAKE_CURRENT_BINARY_DIR}/${target}.cc PARENT_SCOPE)
endfunction()

# ebb_room(NAME [USES room...] [LIBS library...]): the library ebb_NAME, from this folder.
function(ebb_room name)
  cmake_parse_arguments(ARG "" "" "USES;LIBS" ${ARGN})
  ebb_sources(${name} sources)
  list(TRANSFORM ARG_USES PREPEND ebb_)
  add_library(ebb_${name} STATIC ${sources})
  target_include_directories(ebb_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(ebb_${name} PUBLIC ${ARG_USES} ${ARG_LIBS})
endfunction()

# ebb_test(NAME [USES room...] [LIBS library...]): the program NAME_test, from this folder.
function(ebb_test name)
  cmake_parse_arguments(ARG "" "" "USES;LIBS" ${ARGN})
  ebb_sources(${name}_tests sources)
  list(TRANSFORM ARG_USES PREPEND ebb_)
  add_executable(${name}_test ${sources})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  # Test bodies are long and run once, so optimising them costs more than it saves.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE ${ARG_USES} ${ARG_LIBS} ebb_support GTest::gmock_main)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES LABELS unit)
  add_dependencies(unit-tests ${name}_test)
endfunction()
