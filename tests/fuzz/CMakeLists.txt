# The targets alone, which the tests replay on the saved inputs. The script `run` builds them with libFuzzer.
plait_add_shared_code(plait_fuzz_targets LIBRARIES plait_containers plait_ros_messages plait_report plait_rig_import
                      plait_placing)
target_sources(plait_fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/plugins/sources/kitti_raw/text_files.cpp)
target_compile_options(plait_fuzz_targets PRIVATE -O1)
