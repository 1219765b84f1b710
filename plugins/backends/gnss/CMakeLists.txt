find_package(PkgConfig REQUIRED)
pkg_check_modules(geographiclib REQUIRED IMPORTED_TARGET geographiclib)
plait_add_plugin(gnss LIBRARIES PkgConfig::geographiclib plait_mapping)
