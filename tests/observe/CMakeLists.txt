ebb_test(observe USES observe decide ingest LIBS nlohmann_json::nlohmann_json PkgConfig::observe_libs)
