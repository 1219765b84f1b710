find_package(BZip2 REQUIRED)
find_package(SQLite3 REQUIRED)

plait_add_shared_code(plait_test_support LIBRARIES PRIVATE BZip2::BZip2 PkgConfig::compression SQLite::SQLite3)
target_compile_options(plait_test_support PRIVATE -O1)
