find_package(ZLIB REQUIRED)
find_package(LibArchive REQUIRED)

ebb_library(ingest USES catalog cel)
target_link_libraries(ebb_ingest PRIVATE simdjson::simdjson PkgConfig::yaml ZLIB::ZLIB
                                         LibArchive::LibArchive)
