# Lets the end-to-end tests make single calls through the ports. See port_driver.cc.
add_executable(port_driver port_driver.cc)
ebb_test_code(port_driver)
target_link_libraries(port_driver PRIVATE ebb_aws ebb_gce ebb_azure ebb_kwok ebb_clusterapi ebb_externalgrpc)
set_target_properties(port_driver PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
