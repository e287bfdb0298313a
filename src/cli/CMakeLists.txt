ebb_room(cli USES control decide discover edit kube lint remedy report sim snapshot)
target_compile_definitions(ebb_cli PRIVATE EBB_VERSION="${PROJECT_VERSION}")
