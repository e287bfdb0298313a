add_executable(ebb ebb.cc)
target_link_libraries(ebb PRIVATE ${EBB_ALLOCATOR} ebb_cli_run ebb_cli_serve)

# A kubectl plugin is installed on workstations, so it does without gRPC and its many libraries.
add_executable(kubectl-ebb kubectl_ebb.cc)
target_link_libraries(kubectl-ebb PRIVATE ${EBB_ALLOCATOR} ebb_cli_serve)

add_executable(ebb-demo demo.cc)
target_link_libraries(ebb-demo PRIVATE ebb_cli_simulate)

set_target_properties(ebb kubectl-ebb ebb-demo
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
