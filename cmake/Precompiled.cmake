# The headers that nearly every unit includes are compiled once for the source and once for the
# tests. GCC gains nothing from that, and an editor's index should see each file's own includes.
if(EBB_UNITY AND CMAKE_CXX_COMPILER_ID MATCHES Clang)
  set(EBB_PRECOMPILED ON)
endif()

function(ebb_use_precompiled target kind)
  if(EBB_PRECOMPILED)
    target_precompile_headers(${target} REUSE_FROM ebb_${kind}_headers)
  endif()
endfunction()

function(ebb_precompile kind)
  set(target ebb_${kind}_headers)
  file(CONFIGURE OUTPUT precompiled/${kind}.cc CONTENT "")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/precompiled/${kind}.cc)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE fmt::fmt nlohmann_json::nlohmann_json tl::expected)
  # Without the headers' times the result is the same in each build, so ccache can use it.
  target_compile_options(${target} PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
  set(headers algorithm chrono cmath deque filesystem functional iostream map memory mutex numeric
              ranges set thread variant fmt/format.h nlohmann/json.hpp base/text.h model/cluster.h
              model/objects/well_known.h model/plan/plan.h model/policy/policy.h ${ARGN})
  list(TRANSFORM headers REPLACE "^(base|model)/.+" [["\0"]])
  list(TRANSFORM headers REPLACE "^[^\"].*" "<\\0>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()

if(EBB_PRECOMPILED)
  # Some libraries ask for it, and a header must be compiled as its users are.
  add_compile_options(-pthread)
  ebb_precompile(source)
  if(EBB_TESTS)
    ebb_precompile(test gmock/gmock.h)
    target_compile_options(ebb_test_headers PRIVATE -O0)
    target_link_libraries(ebb_test_headers PRIVATE GTest::gmock)
  endif()
endif()
