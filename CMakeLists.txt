cmake_minimum_required(VERSION 3.25)
project(plait VERSION 0.1.0 DESCRIPTION "LiDAR-inertial-visual odometry from plugins" LANGUAGES C CXX)

option(PLAIT_BUILD_TESTS "Build the tests and microbenchmarks" ${PROJECT_IS_TOP_LEVEL})

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(PlaitBuild)
include(PlaitPlugin)

add_subdirectory(framework)
add_subdirectory(plugins)
add_subdirectory(tools)
include(PlaitInstall)
if(PLAIT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
