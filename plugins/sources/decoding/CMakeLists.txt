find_package(PkgConfig REQUIRED)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET GLOBAL libturbojpeg libpng)

plait_add_shared_code(plait_decoding LIBRARIES PRIVATE PkgConfig::codecs ${CMAKE_DL_LIBS})
add_dependencies(plait_decoding plait_colour)
# At -O2 GCC leaves the loops over pixels scalar.
target_compile_options(plait_decoding PRIVATE -O3)
