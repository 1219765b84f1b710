find_path(PLAIT_OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(PLAIT_OPENCV_CORE opencv_core REQUIRED)
find_library(PLAIT_OPENCV_CALIB3D opencv_calib3d REQUIRED)

plait_add_test(lenses LIBRARIES ${PLAIT_OPENCV_CALIB3D} ${PLAIT_OPENCV_CORE})
target_include_directories(test_lenses SYSTEM PRIVATE ${PLAIT_OPENCV_INCLUDE_DIR})
