find_path(PLAIT_PCL_INCLUDE_DIR pcl/registration/icp.h PATH_SUFFIXES pcl-1.15 pcl-1.14 pcl-1.13 pcl-1.12 REQUIRED)
find_library(PLAIT_PCL_COMMON pcl_common REQUIRED)
find_library(PLAIT_PCL_IO pcl_io REQUIRED)

plait_add_plugin(pcl_cloud LIBRARIES fmt::fmt ${PLAIT_PCL_IO} ${PLAIT_PCL_COMMON})
target_include_directories(pcl_cloud PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(pcl_cloud SYSTEM PRIVATE ${PLAIT_PCL_INCLUDE_DIR})
