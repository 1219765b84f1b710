find_package(BZip2 REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(compression REQUIRED IMPORTED_TARGET GLOBAL liblz4 libzstd)

plait_add_shared_code(plait_containers LIBRARIES plait_decoding PRIVATE BZip2::BZip2 PkgConfig::compression
                      SQLite::SQLite3 yaml-cpp)
