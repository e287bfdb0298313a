ebb_test(observe TIMED USES observe decide logs LIBS nlohmann_json::nlohmann_json ebb_httplib)
