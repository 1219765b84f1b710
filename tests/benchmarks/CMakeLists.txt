find_package(benchmark REQUIRED)

plait_folder_sources(sources)
add_executable(microbenchmarks ${sources})
target_link_libraries(microbenchmarks PRIVATE plait::testkit benchmark::benchmark_main)
set_target_properties(microbenchmarks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

# The manual's example, for the script `commands`.
add_executable(embed ${PROJECT_SOURCE_DIR}/docs/examples/embedding/embed.cpp)
target_link_libraries(embed PRIVATE plait::plait)
set_target_properties(embed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
