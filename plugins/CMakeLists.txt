add_library(plait_services INTERFACE)
add_library(plait::services ALIAS plait_services)
set_target_properties(plait_services PROPERTIES EXPORT_NAME services)
target_include_directories(plait_services INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/services/include>)

plait_add_folders(*/*)
