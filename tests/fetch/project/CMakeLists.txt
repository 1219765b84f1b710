# A project that gets Plait by FetchContent. tests/ci/threads builds it with ThreadSanitizer.
cmake_minimum_required(VERSION 3.22)
project(fetch LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(plait GIT_REPOSITORY ${PLAIT_GIT_URL} GIT_TAG main)
FetchContent_MakeAvailable(plait)
find_package(GTest REQUIRED)

plait_add_plugin(room SOURCES ${plait_SOURCE_DIR}/tests/doubles/doubles.cpp)
foreach(name room saboteur)
  add_custom_command(TARGET room POST_BUILD COMMAND ${CMAKE_COMMAND} -E make_directory doubles/good
                     COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:room> doubles/good/${name}.so)
endforeach()

add_executable(embed ${plait_SOURCE_DIR}/docs/examples/embedding/embed.cpp)
target_link_libraries(embed PRIVATE plait::plait)

add_executable(test_live ${plait_SOURCE_DIR}/tests/framework/live/live_odometry_test.cpp
               ${plait_SOURCE_DIR}/framework/testkit/src/scratch.cpp)
target_include_directories(test_live PRIVATE ${plait_SOURCE_DIR} ${plait_SOURCE_DIR}/framework/testkit/include)
target_link_libraries(test_live PRIVATE plait::plait GTest::gmock GTest::gtest_main)
set_target_properties(test_live PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
add_dependencies(test_live room embed rehearsal imu_motion voxel_planes point_to_plane information_sum)
