# The install, its CMake package and the Debian package. The folders are fixed (bin, lib, lib/plait, share/plait),
# because libplait finds its plugins and configs from its own place.
include(CMakePackageConfigHelpers)

get_property(plugins GLOBAL PROPERTY PLAIT_PLUGINS)
add_custom_target(plait_plugins)
add_dependencies(plait_plugins ${plugins})

set_target_properties(plait_cli PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
set_target_properties(plait plait_support plait_simulator plait_testkit PROPERTIES INSTALL_RPATH $ORIGIN)
set_target_properties(${plugins} PROPERTIES INSTALL_RPATH $ORIGIN/..)
install(TARGETS plait_cli RUNTIME DESTINATION bin)
install(TARGETS ${plugins} LIBRARY DESTINATION lib/plait)
install(TARGETS plait plait_support plait_services plait_simulator plait_testkit EXPORT plait
        LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY framework/include/ framework/simulator/include/ framework/testkit/include/ framework/support/include/
        DESTINATION include)
install(DIRECTORY configs tools/ros2 DESTINATION share/plait)
install(DIRECTORY docs DESTINATION share/doc/plait)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/plait OPTIONAL)
install(FILES tools/cli/completion.bash DESTINATION share/bash-completion/completions RENAME plait)

set_target_properties(plait_ros_messages PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS plait_ros_messages EXPORT plait LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY plugins/sources/ros_messages/include/ DESTINATION include)

set(schema ${PROJECT_BINARY_DIR}/share/plait/pipeline.schema.json)
install(CODE "execute_process(COMMAND \"${CMAKE_COMMAND}\" -E env --unset=PLAIT_PLUGIN_PATH
                                      \"$<TARGET_FILE:plait_cli>\" plugins --schema
                              OUTPUT_FILE \"${schema}\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${schema} DESTINATION share/plait)

# The build tree gets the CMake package too, so a plugin can be built against a Plait that is not installed.
set(package ${PROJECT_BINARY_DIR}/lib/cmake/plait)
write_basic_package_version_file(${package}/plaitConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${package}/plaitConfigVersion.cmake DESTINATION lib/cmake/plait)
foreach(file plaitConfig.cmake PlaitPlugin.cmake plugin.map)
  configure_file(cmake/${file} ${package}/${file} COPYONLY)
  install(FILES cmake/${file} DESTINATION lib/cmake/plait)
endforeach()
export(EXPORT plait NAMESPACE plait:: FILE ${package}/plaitTargets.cmake)
install(EXPORT plait NAMESPACE plait:: FILE plaitTargets.cmake DESTINATION lib/cmake/plait)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Plait project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake, g++, libeigen3-dev")
  include(CPack)
endif()
