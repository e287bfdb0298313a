ebb_room(edit USES ingest ports)
target_link_libraries(ebb_edit PRIVATE PkgConfig::yaml)
