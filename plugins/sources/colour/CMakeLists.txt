# Loading OpenCV takes 6 MB, so the image decoder loads this module only when it is asked for such colours.
find_path(PLAIT_OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4)
find_library(PLAIT_OPENCV_CORE opencv_core)
find_library(PLAIT_OPENCV_IMGPROC opencv_imgproc)
if(NOT PLAIT_OPENCV_IMGPROC)
  message(STATUS "Without OpenCV, Bayer and YUV images are read only in grey")
  add_custom_target(plait_colour)
  return()
endif()

add_library(plait_colour MODULE colour.cpp)
set_target_properties(plait_colour PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                      INSTALL_RPATH $ORIGIN)
target_include_directories(plait_colour PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/framework/include)
target_include_directories(plait_colour SYSTEM PRIVATE ${PLAIT_OPENCV_INCLUDE_DIR})
target_link_libraries(plait_colour PRIVATE ${PLAIT_OPENCV_IMGPROC} ${PLAIT_OPENCV_CORE})
target_link_options(plait_colour PRIVATE LINKER:-z,defs)
install(TARGETS plait_colour LIBRARY DESTINATION lib)
