ebb_library(cli USES cli_io kube lint live)
target_compile_definitions(ebb_cli PRIVATE EBB_VERSION="${PROJECT_VERSION}")
