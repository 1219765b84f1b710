#include "matches.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "plait/statistics.hpp"

namespace plait::point_to_plane {
namespace {

using Row = Eigen::Matrix<float, 6, 1>;

/// The returns of a leaf share the errors of the pose and of their beams, so their mean is no better than this many.
constexpr float kMostIndependentReturns = 8;

/// One match in this many is enough to tell how new the planes are, and which directions they hold.
constexpr std::size_t kSampleStride = 4;
/// A point is an inlier within 3 σ of its plane, and near it if it is off by no more than this besides, m.
constexpr double kInlier = 9;
constexpr double kNear = 0.06;

/// The Jacobian h of n·p for a point `lever` from the pivot (SA-LIVO V-A).
Row jacobian_of(const Eigen::Vector3f& lever, const Eigen::Vector3f& normal) {
  const Eigen::Vector3f turn = lever.cross(normal);
  return {turn.x(), turn.y(), turn.z(), normal.x(), normal.y(), normal.z()};
}

/// Writes six columns of a batch, row by row.
class SixColumns {
 public:
  SixColumns(ResidualBatch& batch, int first) {
    for (int k = 0; k < 6; ++k) columns_[k] = batch.jacobian(first + k).data();
  }
  void set(std::size_t row, const Row& values) {
    for (int k = 0; k < 6; ++k) columns_[k][row] = values[k];
  }

 private:
  std::array<double*, 6> columns_{};
};

/// The median of about a hundred evenly spread values.
template <class Value>
double rough_median(std::size_t count, const Value& value) {
  std::vector<double> sample;
  for (std::size_t i = 0; i < count; i += count / 100 + 1) sample.push_back(value(i));
  return sample.empty() ? 0 : median(std::move(sample));
}

}  // namespace

void NoiseModel::declare(Declaration& declaration) {
  declaration.parameter("range_sigma", range_sigma, "σ_r: a return's noise along the beam.").in("m").between(0, 1);
  declaration.parameter("angle_sigma", angle_sigma, "σ_θ: the noise of a beam's direction.").in("rad").between(0, 0.1);
  declaration.parameter("variance_floor", variance_floor, "ε₀: added to every residual's variance.")
      .in("m²")
      .between(1e-9, 1);
  declaration.parameter("gate", gate, "τ_L: the χ² gate on r² / (hᵀPh + σ²).").between(1, 1e6);
  declaration.parameter("fitted_noise", fitted,
                        "Credits a leaf with the returns that it averages, and charges it with its plane's thickness "
                        "and tilt, instead of the paper's Σ_plane.");
  declaration.parameter("robust_scale", robust, "The scale of a Cauchy kernel inside the gate, in σ; 0 for none.")
      .between(0, 100);
}

float NoiseModel::weight_in_map(const Leaf& leaf) const {
  return fitted ? std::min(leaf.returns, kMostIndependentReturns) : 1;
}

float NoiseModel::variance(const Leaf& leaf, const Plane& plane, const Eigen::Vector3f& reach) const {
  // SA-LIVO V-E: noise along the beam and across it, seen along the normal.
  const float range2 = leaf.position.squaredNorm();
  const float along = plane.normal.dot(leaf.position);
  const float facing2 = std::min(along * along / range2, 1.0F);
  const float beam = static_cast<float>(range_sigma * range_sigma) * facing2 +
                     static_cast<float>(angle_sigma * angle_sigma) * range2 * (1 - facing2);
  const float surface =
      fitted ? plane.thickness + plane.variance_at(reach) : plane.thickness / plane.count * (reach.squaredNorm() + 1);
  return beam / weight_in_map(leaf) + surface + static_cast<float>(variance_floor);
}

void Matches::build(const Scene& scene, const NoiseModel& noise) {
  const auto count = static_cast<std::size_t>(std::ranges::count_if(scene.planes, std::identity()));
  handles_ = scene.handles;
  batch_.resize(count, 6 * handles_);
  tilts_.resize(2 * count, 6);
  matches_.resize(count);
  std::vector<SixColumns> by_handle;
  by_handle.reserve(handles_);
  for (int k = 0; k < handles_; ++k) by_handle.emplace_back(batch_, 6 * k);
  SixColumns tilted(tilts_, 0);
  std::ranges::fill(tilts_.residuals(), 0);
  const std::span<double> residuals = batch_.residuals();
  const Eigen::Matrix3f turn_covariance = scene.covariance.topLeftCorner<3, 3>().cast<float>();
  const Eigen::Matrix3f shift_covariance = scene.covariance.bottomRightCorner<3, 3>().cast<float>();

  all_ = fresh_ = Square::Zero();
  sampled_.clear();
  points_ = scene.leaves.size();
  std::size_t row = 0;
  for (std::size_t i = 0; i < scene.planes.size(); ++i) {
    if (scene.planes[i] == nullptr) continue;
    const Plane& plane = *scene.planes[i];
    const Leaf& leaf = scene.leaves[i];
    const Eigen::Vector3f lever = (scene.points[i] - scene.origin).cast<float>();
    const Eigen::Vector3f reach = (scene.points[i] - plane.centre).cast<float>();
    const Row h = jacobian_of(lever, plane.normal);
    const Eigen::Array3f shares = shares_at(leaf.phase, handles_);
    for (int k = 0; k < handles_; ++k) by_handle[k].set(row, shares[k] * h);
    residuals[row] = plane.normal.dot(reach);
    tilted.set(2 * row, jacobian_of(lever, plane.tilts[0]));
    tilted.set(2 * row + 1, jacobian_of(lever, plane.tilts[1]));
    matches_[row++] = {noise.variance(leaf, plane, reach), h.head<3>().dot(turn_covariance * h.head<3>()) +
                                                               h.tail<3>().dot(shift_covariance * h.tail<3>())};
    if (row % kSampleStride != 0) continue;
    sampled_.push_back(h);
    const Square information = h * (h.transpose() / matches_[row - 1].variance);
    all_ += information;
    fresh_ += plane.novelty * information;
  }
  median_range_ = rough_median(scene.leaves.size(), [&](std::size_t i) { return scene.leaves[i].position.norm(); });
}

Mat6 Matches::rigid(const MatX& information) const {
  Mat6 sum = Mat6::Zero();
  for (Eigen::Index a = 0; a < handles_; ++a) {
    for (Eigen::Index b = 0; b < handles_; ++b) sum += information.block<6, 6>(6 * a, 6 * b);
  }
  return sum;
}

Mat6 Matches::novelty() const { return solve_positive(all_.cast<double>() + Mat6::Identity(), fresh_.cast<double>()); }

Support Matches::support() const {
  Square fitting = Square::Zero();
  double near = 0;
  for (std::size_t k = 0; k < sampled_.size(); ++k) {
    const std::size_t i = (k + 1) * kSampleStride - 1;
    const double excess = scratch_[i] * scratch_[i] - kInlier * matches_[i].variance;
    if (excess <= 0) fitting.noalias() += sampled_[k] * sampled_[k].transpose();
    if (excess <= kNear * kNear) ++near;
  }
  const double share = static_cast<double>(kSampleStride) / static_cast<double>(std::max<std::size_t>(points_, 1));
  return {share * fitting.cast<double>(), share * near};
}

Form Matches::weigh(const VecX& step, double doubt, const NoiseModel& noise, Variable variable) {
  batch_.residuals_at(step, scratch_);
  // If most residuals are large, the pose is farther off than its covariance admits.
  const double typical =
      rough_median(size(), [&](std::size_t i) { return scratch_[i] * scratch_[i] - matches_[i].variance; });
  const double least = std::max(typical, 0.0);
  const double most = doubt * doubt;
  const double softness = noise.robust > 0 ? 1 / (noise.robust * noise.robust) : 0;

  const std::span<double> weights = batch_.weights();
  const std::span<double> tilt_weights = tilts_.weights();
  double largest = 0;
  inliers_ = 0;
  for (std::size_t i = 0; i < size(); ++i) {
    const double variance = matches_[i].variance;
    const double slack = least + std::min<double>(matches_[i].prior_variance, most);
    const double squared = scratch_[i] * scratch_[i];
    const double spread = variance + slack;
    const double weight = spread / (variance * (spread + softness * squared));
    // The spread counts the prior, or a poor one would reject the points that could correct it.
    weights[i] = tilt_weights[2 * i] = tilt_weights[2 * i + 1] = squared <= noise.gate * spread ? weight : 0;
    inliers_ += static_cast<int>(squared <= kInlier * variance);
    largest = std::max(largest, slack / variance);
  }
  allowance_ = largest;

  Form form = batch_.sum(std::move(variable));
  noise_floor_ = tilts_.sum({}).information;
  // The means of the products of the handles' shares, over phases that are evenly spread, by Gauss's rule.
  Eigen::Matrix3f means = Eigen::Matrix3f::Zero();
  for (const auto& [phase, weight] : {std::pair{0.1127017F, 5 / 18.0F}, {0.5F, 8 / 18.0F}, {0.8872983F, 5 / 18.0F}}) {
    means += weight * shares_at(phase, handles_).matrix() * shares_at(phase, handles_).matrix().transpose();
  }
  form.noise_floor.resize(6 * handles_, 6 * handles_);
  for (Eigen::Index a = 0; a < handles_; ++a) {
    for (Eigen::Index b = 0; b < handles_; ++b) {
      form.noise_floor.block<6, 6>(6 * a, 6 * b) = means(std::max(a, b), std::min(a, b)) * noise_floor_;
    }
  }
  return form;
}

}  // namespace plait::point_to_plane
