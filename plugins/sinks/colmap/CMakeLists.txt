find_package(PkgConfig REQUIRED)
pkg_check_modules(PLAIT_TURBOJPEG REQUIRED IMPORTED_TARGET libturbojpeg)
# OpenCV's own CMake package comes only with all of its modules. Debian builds it on TBB, so the host's limit on threads
# holds for it too.
find_path(PLAIT_OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(PLAIT_OPENCV_CORE opencv_core REQUIRED)
find_library(PLAIT_OPENCV_IMGPROC opencv_imgproc REQUIRED)

plait_add_plugin(colmap LIBRARIES plait_mapping PkgConfig::PLAIT_TURBOJPEG ${PLAIT_OPENCV_IMGPROC} ${PLAIT_OPENCV_CORE})
target_include_directories(colmap SYSTEM PRIVATE ${PLAIT_OPENCV_INCLUDE_DIR})
