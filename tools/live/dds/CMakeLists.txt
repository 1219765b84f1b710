# `plait live` loads this module, so no other command needs Cyclone DDS or pays for loading it.
find_package(PkgConfig REQUIRED)
pkg_check_modules(cyclone IMPORTED_TARGET CycloneDDS>=0.10 CycloneDDS<0.11)
if(NOT cyclone_FOUND)
  message(STATUS "Without Cyclone DDS 0.10 there is no `plait live`")
  return()
endif()

plait_folder_sources(sources)
add_library(plait_dds MODULE ${sources})
set_target_properties(plait_dds PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                      INSTALL_RPATH $ORIGIN)
target_include_directories(plait_dds PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/framework/include)
target_link_libraries(plait_dds PRIVATE plait::live fmt::fmt PkgConfig::cyclone)
target_link_options(plait_dds PRIVATE LINKER:-z,defs)
add_dependencies(plait_cli plait_dds)
install(TARGETS plait_dds LIBRARY DESTINATION lib)
