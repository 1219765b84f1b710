find_package(nlohmann_json REQUIRED)

plait_add_shared_code(plait_calibrate LIBRARIES plait_rig_import plait_run plait_report)
set_property(GLOBAL APPEND PROPERTY PLAIT_COMMAND_LIBRARIES plait_calibrate)

# A camera is placed with the tracker's own patch alignment.
target_sources(plait_calibrate PRIVATE ${PROJECT_SOURCE_DIR}/plugins/measurements/patch_tracker/alignment.cpp)

set(script_file ${PROJECT_SOURCE_DIR}/tools/report/page/calibration.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script_file})
file(READ ${script_file} script)
file(CONFIGURE OUTPUT calibration.js.inc CONTENT "R\"js(@script@)js\"\n" @ONLY)
target_include_directories(plait_calibrate PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
