find_package(PNG REQUIRED)

plait_add_shared_code(plait_inspect LIBRARIES plait_rig_check plait_described_rig PNG::PNG)
set_property(GLOBAL APPEND PROPERTY PLAIT_COMMAND_LIBRARIES plait_inspect)
