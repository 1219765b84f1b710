plait_folder_sources(sources)
add_library(plait_ros_messages SHARED ${sources})
add_library(plait::ros_messages ALIAS plait_ros_messages)
set_target_properties(plait_ros_messages PROPERTIES EXPORT_NAME ros_messages CXX_VISIBILITY_PRESET hidden
                      VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(plait_ros_messages PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(plait_ros_messages PUBLIC plait::plait PRIVATE plait_decoding)
