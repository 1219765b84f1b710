# What find_package(plait) gives: plait_add_plugin(), and plait::plait, support, ros_messages, live, simulator, testkit.
include(CMakeFindDependencyMacro)
find_dependency(Eigen3 3.4 NO_MODULE)

include(${CMAKE_CURRENT_LIST_DIR}/plaitTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/PlaitPlugin.cmake)
