#include "plugins/sources/colour/colour.hpp"

#include <opencv2/imgproc.hpp>

namespace {

using plait::sources::PixelFormat;

cv::ColorConversionCodes conversion_of(const PixelFormat& format) {
  const auto& places = format.places;
  if (format.kind == PixelFormat::Kind::kYuv422)
    return places[0] == 0 ? cv::COLOR_YUV2RGB_YUY2 : cv::COLOR_YUV2RGB_UYVY;
  if (format.kind == PixelFormat::Kind::kYuv420)
    return places[1] == 0 ? cv::COLOR_YUV2RGB_NV12 : cv::COLOR_YUV2RGB_NV21;
  // OpenCV names a mosaic by the second and third pixels of its second row, so RGGB is its BG.
  constexpr std::array kByPlaceOfRed{cv::COLOR_BayerBG2RGB, cv::COLOR_BayerGB2RGB, cv::COLOR_BayerGR2RGB,
                                     cv::COLOR_BayerRG2RGB};
  return kByPlaceOfRed.at(places[0] + 2 * places[1]);
}

}  // namespace

void plait_fill_rgb(const plait::sources::Pixels& pixels, std::uint8_t* rgb) {
  const auto width = static_cast<int>(pixels.width);
  const auto height = static_cast<int>(pixels.height);
  const int rows = pixels.format.kind == PixelFormat::Kind::kYuv420 ? height / 2 * 3 : height;
  const cv::Mat from(rows, width, CV_8UC(pixels.format.samples), const_cast<std::uint8_t*>(pixels.row(0)),
                     pixels.stride);
  cv::cvtColor(from, cv::Mat(height, width, CV_8UC3, rgb), conversion_of(pixels.format));
}
