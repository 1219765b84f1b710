plait_folder_sources(sources)
add_library(plait_live SHARED ${sources})
add_library(plait::live ALIAS plait_live)
set_target_properties(plait_live PROPERTIES EXPORT_NAME live CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                      INSTALL_RPATH $ORIGIN)
target_include_directories(plait_live PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(plait_live PRIVATE plait_run plait_ros_streams plait_ros_topics)
install(TARGETS plait_live EXPORT plait LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY include/ DESTINATION include)

target_include_directories(plait_cli PRIVATE include)
add_subdirectory(dds)
