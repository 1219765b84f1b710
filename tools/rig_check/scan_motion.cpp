// Range flow. The points are binned by their direction, and each bin is fitted with a plane that moves along its normal
// at a steady speed. Each speed is one linear equation in the error of the LiDAR's twist.
#include "tools/rig_check/scan_motion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "plait/statistics.hpp"

namespace plait::rig_check {
namespace {

using Vec5 = Eigen::Matrix<double, 5, 1>;
using Moments = Eigen::Matrix<double, 5, 5>;

constexpr double kPointsPerBin = 24;
constexpr int kMinPointsInBin = 9;
constexpr int kMinFlows = 20;

/// Bins on the faces of a cube around the sensor, `side` by `side` on each.
struct DirectionGrid {
  int side = 8;

  int size() const { return 6 * side * side; }
  int bin_of(const Eigen::Vector3f& point) const {
    int axis = 0;
    const float half = 0.4999F * static_cast<float>(side);
    const float scale = half / point.cwiseAbs().maxCoeff(&axis);
    const auto across = [&](int turn) { return static_cast<int>(point[(axis + turn) % 3] * scale + half); };
    return ((2 * axis + (point[axis] < 0 ? 1 : 0)) * side + across(1)) * side + across(2);
  }
};

/// The grid that puts about kPointsPerBin points in each bin that the field of view reaches.
DirectionGrid grid_for(const Burst& burst) {
  const DirectionGrid coarse;
  std::vector<int> counts(coarse.size());
  for (const Burst::Point& point : burst.points) ++counts[coarse.bin_of(point.position)];
  const auto occupied = std::ranges::count_if(counts, [](int count) { return count > 2; });
  const double per_bin = static_cast<double>(burst.points.size()) / static_cast<double>(occupied + 1);
  return {std::clamp(static_cast<int>(std::lround(coarse.side * std::sqrt(per_bin / kPointsPerBin))), 4, 20)};
}

/// A plane n · q + c t = 1 is linear in inverse range, where the noise is: (q/r, t/r) · (n, c) = 1/r. These are the
/// sums of products of those five terms.
std::vector<Moments> bin_points(const Burst& burst, const ScanMotion& motion, const DirectionGrid& grid) {
  constexpr int kSlots = 128;
  std::array<Eigen::Matrix3f, kSlots + 1> rotations;
  for (int slot = 0; slot <= kSlots; ++slot) {
    rotations[slot] = motion.pose(burst, (slot - kSlots / 2.0) * burst.span / kSlots).R.cast<float>();
  }
  const Eigen::Vector3f velocity = motion.velocity.cast<float>();
  const double slots_per_second = kSlots / burst.span;

  std::vector<int> places(grid.size(), -1);
  std::vector<Moments> bins;
  bins.reserve(512);
  for (const Burst::Point& point : burst.points) {
    const int slot = std::clamp(static_cast<int>(point.time * slots_per_second + (kSlots + 1) / 2.0), 0, kSlots);
    const Eigen::Vector3f moved = rotations[slot] * point.position + velocity * point.time;
    const float range = moved.norm();
    if (!(range > 0.1F && range < 1e4F)) continue;
    int& place = places[grid.bin_of(moved)];
    if (place < 0) {
      place = static_cast<int>(bins.size());
      bins.emplace_back(Moments::Zero());
    }
    const Vec5 terms = Vec5(moved.x(), moved.y(), moved.z(), point.time, 1) * (1.0 / range);
    bins[place].noalias() += terms * terms.transpose();
  }
  return bins;
}

/// jacobian · (error of the rate, error of the velocity) = speed, both in units of the speed's standard deviation.
struct Flow {
  Vec6 jacobian;
  double speed = 0;
  double thin_points = 0;  ///< None if the surface is rough.
};

std::optional<Flow> flow_of(const Moments& sums) {
  const double count = sums.topLeftCorner<3, 3>().trace();
  if (count < kMinPointsInBin - 0.5) return std::nullopt;
  const Eigen::Matrix4d inverse = sums.topLeftCorner<4, 4>().inverse();
  const Eigen::Vector4d right = sums.topRightCorner<4, 1>();
  const Eigen::Vector4d plane = inverse * right;
  const Vec3 normal = plane.head<3>();
  const Vec3 centre = right.head<3>() / sums(4, 4);
  const double range = centre.norm();

  const double scatter = std::max(sums(4, 4) - plane.dot(right), 0.0) / (count - 4);
  const double range_noise = std::sqrt(scatter) * range * range;
  const double least_thickness = 0.01 + 0.001 * range;
  const double variance = scatter + normal.squaredNorm() * std::pow(least_thickness / range, 2);
  const double tilt = variance * inverse.topLeftCorner<3, 3>().trace() / normal.squaredNorm();
  if (!(tilt > 0 && tilt < 0.1 && inverse(3, 3) > 0 && range_noise < 0.2 + 0.02 * range)) return std::nullopt;

  const double weight = 1 / std::sqrt(variance * inverse(3, 3));
  Flow flow{.jacobian = {}, .speed = weight * plane[3], .thin_points = range_noise < 0.05 + 0.004 * range ? count : 0};
  flow.jacobian << weight * centre.cross(normal), weight * normal;
  return flow;
}

struct TwistStep {
  Vec6 step = Vec6::Zero();
  Mat6 information = Mat6::Zero();
  double thin_points = 0;
};

/// Least squares, reweighted by a Cauchy loss whose width follows the median residual.
TwistStep solve_flows(const std::vector<Flow>& flows) {
  const Vec6 prior = (Vec6() << Vec3::Constant(1.0), Vec3::Constant(0.02)).finished();
  TwistStep result;
  std::vector<double> squares(flows.size());
  for (int round = 0; round < 4; ++round) {
    const auto square = [&](const Flow& flow) { return std::pow(flow.speed - flow.jacobian.dot(result.step), 2); };
    std::ranges::transform(flows, squares.begin(), square);
    const double variance = std::max(1.0, 2.2 * median(squares));

    Mat6 information = prior.asDiagonal();
    Vec6 right = Vec6::Zero();
    result.thin_points = 0;
    for (const Flow& flow : flows) {
      const double residual = square(flow);
      const Vec6 weighted = flow.jacobian / (variance + residual / 5);
      information.noalias() += weighted * flow.jacobian.transpose();
      right += weighted * flow.speed;
      if (residual < 9) result.thin_points += flow.thin_points;
    }
    result.step = solve_positive(information, right);
    result.information = information;
  }
  return result;
}

double enclosure_of(const std::vector<Flow>& flows) {
  Mat3 facing = 1e-9 * Mat3::Identity();
  for (const Flow& flow : flows) {
    const Vec3 normal = flow.jacobian.tail<3>().normalized();
    facing += flow.thin_points * normal * normal.transpose();
  }
  return spectrum_of(facing).values[0] / facing.trace();
}

}  // namespace

Pose ScanMotion::pose(const Burst& burst, double time) const {
  const Vec3 turn = guess.gain * burst.imu.angle(-guess.delay, time - guess.delay) + extra_rate * time;
  return {exp_so3(turn), velocity * time};
}

Vec3 ScanMotion::rate(const Burst& burst) const {
  return guess.gain * burst.imu.mean_rate(-guess.delay, burst.span) + extra_rate;
}

ScanMotion measure_motion(const Burst& burst, const Coupling& guess) {
  const DirectionGrid grid = grid_for(burst);
  ScanMotion motion{.guess = guess};
  for (int iteration = 0; iteration < 10; ++iteration) {
    std::vector<Flow> flows;
    for (const Moments& sums : bin_points(burst, motion, grid)) {
      if (const auto flow = flow_of(sums)) flows.push_back(*flow);
    }
    if (flows.size() < kMinFlows) return {.guess = guess};

    const auto [step, H, thin_points] = solve_flows(flows);
    motion.extra_rate += step.head<3>();
    motion.velocity += step.tail<3>();
    const Mat3 H_velocity = H.bottomRightCorner<3, 3>();
    motion.velocity_covariance = H_velocity.inverse();
    motion.rate_information =
        H.topLeftCorner<3, 3>() - H.topRightCorner<3, 3>() * motion.velocity_covariance * H.bottomLeftCorner<3, 3>();
    motion.sharpness = thin_points / static_cast<double>(burst.points.size());
    motion.enclosure = enclosure_of(flows);
    if (step.dot(H * step) < 12) break;  // The step is lost in the noise.
  }
  return motion;
}

}  // namespace plait::rig_check
