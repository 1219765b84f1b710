# Leaves out the plugins in PLAIT_WITHOUT. Their folders are never read, so their libraries are never looked for.
# Each leaves an empty NAME.left_out in place of NAME.so, by which the host tells it from a misspelt name.
file(GLOB marks ${PLAIT_PLUGIN_OUTPUT_DIRECTORY}/*.left_out)
foreach(mark IN LISTS marks)
  file(REMOVE ${mark})
endforeach()

set(PLAIT_LEFT_OUT_FOLDERS "")
list(REMOVE_DUPLICATES PLAIT_WITHOUT)
foreach(name IN LISTS PLAIT_WITHOUT)
  set(declaration "")
  file(GLOB folder ${PROJECT_SOURCE_DIR}/plugins/*/${name})
  if(EXISTS "${folder}/CMakeLists.txt")
    file(STRINGS ${folder}/CMakeLists.txt declaration REGEX "^plait_add_plugin")
  endif()
  if(NOT declaration)
    message(FATAL_ERROR "PLAIT_WITHOUT names `${name}`, which is no plugin. docs/reference.md lists them. "
                        "Separate them with semicolons: -DPLAIT_WITHOUT=\"gnss;colmap\"")
  endif()
  list(APPEND PLAIT_LEFT_OUT_FOLDERS ${folder})
  add_custom_target(${name})  # For the targets that depend on it.

  file(REMOVE ${PLAIT_PLUGIN_OUTPUT_DIRECTORY}/${name}.so)
  file(WRITE ${PLAIT_PLUGIN_OUTPUT_DIRECTORY}/${name}.left_out "")
  install(FILES ${PLAIT_PLUGIN_OUTPUT_DIRECTORY}/${name}.left_out DESTINATION lib/plait)
endforeach()
