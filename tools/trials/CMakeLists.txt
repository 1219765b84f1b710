find_package(nlohmann_json REQUIRED)

plait_add_shared_code(plait_trials LIBRARIES plait_run plait_report nlohmann_json::nlohmann_json)
