# plait_add_plugin(NAME [SOURCES ...] [LIBRARIES ...])
#
# Builds NAME.so, the file that a pipeline's `plugin: NAME` loads. Without SOURCES it takes the folder's .cpp files.
# The library exports its entry point and nothing else, and a missing symbol fails the link instead of the run.
function(plait_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(NOT arg_SOURCES)
    file(GLOB arg_SOURCES CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*.cpp)
  endif()
  add_library(${name} MODULE ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE plait::plait plait::services ${arg_LIBRARIES})
  target_link_options(${name} PRIVATE LINKER:-z,defs LINKER:--as-needed
                      LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map)
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  if(PLAIT_PLUGIN_OUTPUT_DIRECTORY)
    set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PLAIT_PLUGIN_OUTPUT_DIRECTORY})
  endif()
  set_property(GLOBAL APPEND PROPERTY PLAIT_PLUGINS ${name})
endfunction()
