// Calibration files hold OpenCV's coefficients, so OpenCV says what they mean.
#include <gtest/gtest.h>

#include <opencv2/calib3d.hpp>

#include "plait/camera.hpp"

namespace plait {
namespace {

using Model = Camera::Model;

Vec2 projected_by_opencv(const Camera::Calibration& lens, const Vec3& point) {
  const auto [fx, fy, cx, cy] = lens.intrinsics;
  const cv::Matx33d K(fx, 0, cx, 0, fy, cy, 0, 0, 1);
  const std::vector<cv::Point3d> points{{point.x(), point.y(), point.z()}};
  const cv::Vec3d zero(0, 0, 0);
  std::vector<double> coefficients(lens.distortion.begin(), lens.distortion.end());
  std::vector<cv::Point2d> pixels;
  if (lens.model == Model::kEquidistant) {
    coefficients.resize(4);
    cv::fisheye::projectPoints(points, pixels, zero, zero, K, coefficients);
  } else {
    for (const double coefficient : lens.divisor) coefficients.push_back(coefficient);
    cv::projectPoints(points, zero, zero, K, coefficients, pixels);
  }
  return {pixels.at(0).x, pixels.at(0).y};
}

void expect_agreement_across_the_image(const Camera::Calibration& lens) {
  const Camera camera(lens);
  constexpr int kSteps = 8;
  for (int row = 0; row <= kSteps; ++row) {
    for (int column = 0; column <= kSteps; ++column) {
      const Vec2 pixel((lens.width - 1.0) * column / kSteps, (lens.height - 1.0) * row / kSteps);
      const Vec3 point = (0.5 + row) * camera.unproject(pixel);
      const Vec2 expected = projected_by_opencv(lens, point);
      EXPECT_LT((expected - pixel).norm(), 1e-6) << "unprojecting " << pixel.transpose();
      EXPECT_LT((expected - camera.project(point).value()).norm(), 1e-9) << "projecting to " << pixel.transpose();
    }
  }
}

TEST(Lenses, RadtanIsOpenCvsUsualModel) {
  expect_agreement_across_the_image({Model::kRadtan, 640, 480, {460, 458, 322, 236}, {-0.28, 0.07, 2e-4, -3e-4, 0.01}});
}

TEST(Lenses, RationalIsOpenCvsModelOfEightCoefficients) {
  expect_agreement_across_the_image(
      {Model::kRational, 1280, 800, {570, 571, 640, 400}, {4.2, 1.1, 3e-4, -2e-4, 0.02}, {4.55, 2.4, 0.17}});
}

TEST(Lenses, EquidistantIsOpenCvsFisheye) {
  expect_agreement_across_the_image(
      {Model::kEquidistant, 720, 540, {350, 351, 366, 255}, {-0.04, -0.01, 0.009, -0.001}});
}

}  // namespace
}  // namespace plait
