cmake_minimum_required(VERSION 3.22)
project(plait VERSION 0.1.0 DESCRIPTION "LiDAR-inertial-visual odometry from plugins" LANGUAGES C CXX)
if(POLICY CMP0167)
  cmake_policy(SET CMP0167 NEW)  # Boost is found by its own CMake package.
endif()

option(PLAIT_BUILD_TESTS "Build the tests and microbenchmarks" ${PROJECT_IS_TOP_LEVEL})
set(PLAIT_WITHOUT "" CACHE STRING "Plugins to leave out, with the libraries that only they need, as in gnss;colmap")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(PlaitBuild)
include(PlaitPlugin)
include(PlaitWithout)

add_subdirectory(framework)
add_subdirectory(plugins)
add_subdirectory(tools)
include(PlaitInstall)
if(PLAIT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
