ebb_test(report USES report decide LIBS nlohmann_json::nlohmann_json)
