cmake_minimum_required(VERSION 3.22)
project(embed LANGUAGES CXX)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(plait 0.1 REQUIRED)
add_executable(embed embed.cpp)
target_link_libraries(embed PRIVATE plait::plait)
