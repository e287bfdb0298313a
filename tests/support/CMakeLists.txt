ebb_library(support USES model)
target_include_directories(ebb_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
ebb_test_code(ebb_support)
