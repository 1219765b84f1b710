plait_add_folders(*)

get_property(command_libraries GLOBAL PROPERTY PLAIT_COMMAND_LIBRARIES)
target_link_libraries(plait_cli PRIVATE ${command_libraries})
