find_package(nlohmann_json REQUIRED)
find_file(PLAIT_D3_JS nodejs/d3/dist/d3.min.js PATHS /usr/share /usr/local/share REQUIRED)
find_file(PLAIT_THREE_JS javascript/three/three.min.js PATHS /usr/share /usr/local/share REQUIRED)
find_file(PLAIT_ORBIT_JS javascript/three/examples/js/controls/OrbitControls.js PATHS /usr/share /usr/local/share REQUIRED)

plait_add_shared_code(plait_report LIBRARIES plait_evaluation plait_run nlohmann_json::nlohmann_json)
set_property(GLOBAL APPEND PROPERTY PLAIT_COMMAND_LIBRARIES plait_report)

# The assembler copies the page's files and the system's libraries into the command.
file(GLOB page_files CONFIGURE_DEPENDS page/*.js page/*.css)
set_source_files_properties(assets.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON
  OBJECT_DEPENDS "${page_files};${PLAIT_D3_JS};${PLAIT_THREE_JS};${PLAIT_ORBIT_JS}"
  COMPILE_DEFINITIONS "PLAIT_PAGE=\"${CMAKE_CURRENT_SOURCE_DIR}/page/\";PLAIT_D3_JS=\"${PLAIT_D3_JS}\";\
PLAIT_THREE_JS=\"${PLAIT_THREE_JS}\";PLAIT_ORBIT_JS=\"${PLAIT_ORBIT_JS}\"")
