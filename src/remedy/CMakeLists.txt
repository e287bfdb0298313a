ebb_room(remedy USES decide LIBS nlohmann_json::nlohmann_json)
