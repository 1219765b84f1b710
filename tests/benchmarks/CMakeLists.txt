find_package(benchmark REQUIRED)

plait_folder_sources(sources)
add_executable(microbenchmarks ${sources})
target_link_libraries(microbenchmarks PRIVATE plait::testkit benchmark::benchmark_main)
set_target_properties(microbenchmarks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
