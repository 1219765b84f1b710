find_package(GTest REQUIRED)
include(GoogleTest)

# plait_add_test(NAME [LIBRARIES ...]): the current folder's .cpp files as the test program test_NAME.
# Tests run in the project's root.
function(plait_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LIBRARIES")
  plait_folder_sources(sources)
  add_executable(test_${name} ${sources})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(test_${name} PRIVATE -O1)
  target_link_libraries(test_${name} PRIVATE plait::testkit plait::services fmt::fmt GTest::gmock GTest::gtest_main
                        ${arg_LIBRARIES})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(test_${name} DISCOVERY_MODE PRE_TEST WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

if(PLAIT_WITHOUT)
  plait_add_folders(framework/autodiff framework/core framework/intake)  # The others run whole pipelines.
else()
  plait_add_folders(* plugins/* tools/* framework/*)
endif()
