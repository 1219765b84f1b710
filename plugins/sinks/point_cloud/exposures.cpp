#include "exposures.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "plait/statistics.hpp"

namespace plait::point_cloud {
namespace {

constexpr std::size_t kSpots = 1000;
constexpr std::size_t kFewestSpots = 20;
constexpr double kLargestOutlier = 0.3;     ///< In log grey, from the median change.
constexpr std::size_t kNeighbourhood = 40;  ///< Photos on each side.
constexpr double kTypicalRadius2 = 0.3;     ///< The mean over an image, where the gain for vignetting is one.

/// Nothing where the image is too dark or too bright to tell.
std::optional<double> log_grey(const Image& image, const Eigen::Vector2f& pixel) {
  const float grey = mapping::colour_at(image, pixel).mean();
  return grey > 15 && grey < 245 ? std::optional<double>(std::log(grey)) : std::nullopt;
}

}  // namespace

double Exposures::radius2(const Eigen::Vector2f& pixel) const {
  return 4 * (pixel.cast<double>() - camera_->principal_point()).squaredNorm() /
         Vec2(camera_->width(), camera_->height()).squaredNorm();
}

std::vector<Vec2> Exposures::changes(const mapping::Photo& photo) const {
  const Pose T_camera_odom = photo.odometry.pose.inverse();
  std::vector<Vec2> found;
  for (const Spot& spot : spots_) {
    const auto pixel = photo.depth.find(T_camera_odom * spot.position);
    if (!pixel) continue;
    if (const auto now = log_grey(*photo.image, *pixel)) {
      found.emplace_back(radius2(*pixel) - spot.radius2, *now - spot.log_grey);
    }
  }
  if (found.size() < kFewestSpots) return {};
  std::vector<double> greys(found.size());
  std::ranges::transform(found, greys.begin(), [](const Vec2& change) { return change.y(); });
  const double usual = median(std::move(greys));
  std::erase_if(found, [&](const Vec2& change) { return std::abs(change.y() - usual) > kLargestOutlier; });
  return found;
}

std::size_t Exposures::add(const mapping::Photo& photo) {
  const std::vector<Vec2> found = changes(photo);
  Vec2 mean = Vec2::Zero();
  for (const Vec2& change : found) mean += change / found.size();
  for (const Vec2& change : found) scatter_ += (change - mean) * (change - mean).transpose();
  mean_changes_.push_back(mean);

  spots_.clear();
  for (std::size_t i = 0; i < photo.sightings.size(); i += 1 + photo.sightings.size() / kSpots) {
    const auto& [position, pixel] = photo.sightings[i];
    if (const auto value = log_grey(*photo.image, pixel)) spots_.push_back({position, radius2(pixel), *value});
  }
  return mean_changes_.size() - 1;
}

void Exposures::solve() {
  vignetting_ = std::clamp(scatter_(0, 1) / (scatter_(0, 0) + 1), -2.0, 0.0);
  const Eigen::Vector2f centre = camera_->principal_point().cast<float>();
  const auto gain_at = [&](float x, float y) { return static_cast<float>(std::exp(-vignetting_ * radius2({x, y}))); };
  column_gains_ = Eigen::ArrayXf::NullaryExpr(camera_->width(), [&](Eigen::Index x) { return gain_at(x, centre.y()); });
  row_gains_ = Eigen::ArrayXf::NullaryExpr(camera_->height(), [&](Eigen::Index y) { return gain_at(centre.x(), y); });
  // Running sums of the chained exposures give their local mean. Taking that off keeps the chain from drifting, and a
  // dark cellar from being drawn black.
  std::vector<double> sums{0};
  double chained = 0;
  for (const Vec2& change : mean_changes_) {
    chained += change.y() - vignetting_ * change.x();
    exposures_.push_back(chained);
    sums.push_back(sums.back() + chained);
  }
  for (std::size_t i = 0; i < exposures_.size(); ++i) {
    const std::size_t begin = i - std::min(i, kNeighbourhood);
    const std::size_t end = std::min(i + kNeighbourhood + 1, exposures_.size());
    exposures_[i] -= (sums[end] - sums[begin]) / static_cast<double>(end - begin);
  }
}

Exposures::Gain Exposures::gain(std::size_t photo) const {
  return {static_cast<float>(std::exp(vignetting_ * kTypicalRadius2 - exposures_[photo])), column_gains_, row_gains_};
}

}  // namespace plait::point_cloud
