find_package(benchmark REQUIRED)

add_executable(only_read only_read.cc)
target_link_libraries(only_read PRIVATE ebb_ingest simdjson::simdjson PkgConfig::yaml)

add_executable(engine_bench engine_bench.cc)
target_link_libraries(engine_bench PRIVATE ${EBB_ALLOCATOR} ebb_decide ebb_ingest benchmark::benchmark)

set_target_properties(only_read engine_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_custom_target(benchmarks DEPENDS ebb only_read engine_bench)
