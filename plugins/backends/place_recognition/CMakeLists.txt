if(scan_context IN_LIST PLAIT_WITHOUT)
  return()  # No other plugin uses this, so PCL is not needed.
endif()

# PCL's registration is all templates. Its own CMake package would bring in VTK and Qt, and libpcl_registration alone
# costs 9 MB of memory to load, so only the two libraries that the templates call are linked.
find_path(PLAIT_PCL_INCLUDE_DIR pcl/registration/icp.h PATH_SUFFIXES pcl-1.15 pcl-1.14 pcl-1.13 pcl-1.12 REQUIRED)
find_library(PLAIT_PCL_COMMON pcl_common REQUIRED)
find_library(PLAIT_PCL_KDTREE pcl_kdtree REQUIRED)

plait_add_shared_code(plait_place_recognition LIBRARIES plait_placing ${PLAIT_PCL_KDTREE} ${PLAIT_PCL_COMMON})
target_include_directories(plait_place_recognition SYSTEM PRIVATE ${PLAIT_PCL_INCLUDE_DIR})
set_source_files_properties(icp.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# GCC 12 sees an overrun in a branch of Eigen::umeyama that never runs. PCL instantiates it as its default step.
set_source_files_properties(icp.cpp PROPERTIES COMPILE_OPTIONS -Wno-array-bounds)
