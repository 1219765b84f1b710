find_package(nlohmann_json REQUIRED)
find_library(PLAIT_XXHASH xxhash REQUIRED)

plait_add_shared_code(plait_bench LIBRARIES plait_trials nlohmann_json::nlohmann_json ${PLAIT_XXHASH})
set_property(GLOBAL APPEND PROPERTY PLAIT_COMMAND_LIBRARIES plait_bench)

# The commit lies beside the binaries, not in them: a commit that changes no code must not rerun a benchmark.
set(commit_file ${PROJECT_BINARY_DIR}/share/plait/commit)
add_custom_target(plait_commit COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DFILE=${commit_file}
                  -P ${CMAKE_CURRENT_SOURCE_DIR}/write_commit.cmake VERBATIM)
add_dependencies(plait_bench plait_commit)
install(FILES ${commit_file} DESTINATION share/plait)
