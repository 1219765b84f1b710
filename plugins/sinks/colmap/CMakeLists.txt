find_package(PkgConfig REQUIRED)
pkg_check_modules(PLAIT_TURBOJPEG REQUIRED IMPORTED_TARGET libturbojpeg)

plait_add_plugin(colmap LIBRARIES plait_mapping PkgConfig::PLAIT_TURBOJPEG)
