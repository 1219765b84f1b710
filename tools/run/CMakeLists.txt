find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

plait_add_shared_code(plait_run LIBRARIES plait_rig_check nlohmann_json::nlohmann_json Threads::Threads)
set_property(GLOBAL APPEND PROPERTY PLAIT_COMMAND_LIBRARIES plait_run)
