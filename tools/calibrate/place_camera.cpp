// Patches are followed from one image to the next. The body's motion between the two is known, so the right mounting is
// the one under which each patch slides along its epipolar line, and the right way. That needs no depth.
#include <algorithm>
#include <cmath>

#include "plugins/measurements/patch_tracker/alignment.hpp"
#include "tools/calibrate/placing.hpp"
#include "tools/rig_check/finding.hpp"

namespace plait::calibrate {
namespace {

constexpr std::size_t kMostPairs = 160;
constexpr std::size_t kFewestPairs = 8;
constexpr std::size_t kFewestMatches = 10;
constexpr std::size_t kMatchesKept = 16;
constexpr double kLongestPair = 0.3;   ///< Seconds.
constexpr double kNearestPatch = 0.7;  ///< Metres.
constexpr double kRayNoise = 0.002;    ///< Radians.

/// The rays of one patch in two images.
struct Match {
  Vec3 first;
  Vec3 second;
};

struct Pair {
  Stamp first = 0;  ///< On the IMU's clock, if the rig is right.
  Stamp second = 0;
  std::vector<Match> matches;
};

/// Follows a grid of patches, and keeps those that also find their way back.
std::vector<Match> follow_patches(vision::Pyramid& first, vision::Pyramid& second, const Camera& camera) {
  constexpr int kCells = 7;
  constexpr int kCoarsestSide = 14;
  int top = 0;
  while (top + 1 < vision::Pyramid::kMaxLevels &&
         std::min(camera.width(), camera.height()) >> (top + 1) >= kCoarsestSide)
    ++top;
  const auto follow = [&](vision::Pyramid& from, vision::Pyramid& to, const Vec2& pixel, const Vec2& flow) {
    const auto found = patch_tracker::align(from, to, {pixel, Mat2::Identity(), pixel + flow, top}, 0.8);
    return found && camera.sees(found->pixel, patch_tracker::kSide) ? std::optional(found->pixel) : std::nullopt;
  };

  // The middle comes first, since only there do the coarsest levels have room. Its flow leads the others.
  std::vector<Vec2> pixels;
  const Vec2 size(camera.width(), camera.height());
  for (int row = 1; row <= kCells; ++row) {
    for (int column = 1; column <= kCells; ++column)
      pixels.emplace_back(size.cwiseProduct(Vec2(column, row)) / (kCells + 1));
  }
  std::ranges::stable_sort(pixels, {}, [&](const Vec2& pixel) { return (pixel - size / 2).norm(); });

  std::vector<Match> matches;
  Vec2 usual = Vec2::Zero();
  for (const Vec2& pixel : pixels) {
    const std::optional<Vec2> there =
        camera.sees(pixel, patch_tracker::kSide) ? follow(first, second, pixel, usual) : std::nullopt;
    const std::optional<Vec2> back = there ? follow(second, first, *there, -usual) : std::nullopt;
    if (!there || !back || (*back - pixel).norm() > 1) continue;
    matches.push_back({camera.unproject(pixel), camera.unproject(*there)});
    usual += (*there - pixel - usual) / static_cast<double>(matches.size());
  }
  return matches;
}

std::vector<Pair> pairs_of(const Sensor& camera, const Footage& footage) {
  const std::vector<const Image*> images = footage.of<Image>(camera);
  std::vector<Pair> pairs;
  vision::Pyramid first;
  vision::Pyramid second;
  const auto unowned = [](const Image* image) { return std::shared_ptr<const Image>(std::shared_ptr<void>(), image); };
  const Stamp offset = from_seconds(camera.time_offset);
  for (std::size_t i = 1; i < images.size(); i += images.size() / kMostPairs + 1) {
    const double seconds = to_seconds(images[i]->stamp - images[i - 1]->stamp);
    if (seconds <= 0 || seconds > kLongestPair) continue;
    first.reset(unowned(images[i - 1]));
    second.reset(unowned(images[i]));
    const std::vector<Match> all = follow_patches(first, second, camera.camera.value());
    if (all.size() < kFewestMatches) continue;
    Pair& pair = pairs.emplace_back(Pair{images[i - 1]->stamp - offset, images[i]->stamp - offset, {}});
    const std::size_t kept = std::min(kMatchesKept, all.size());
    for (std::size_t k = 0; k < kept; ++k) pair.matches.push_back(all[k * all.size() / kept]);
  }
  return pairs;
}

/// The camera's turn, as if all that it sees were far away.
rig_check::Turn apparent_turn(const Pair& pair, const std::deque<ImuSample>& imu) {
  Mat3 information = Mat3::Zero();
  Vec3 right = Vec3::Zero();
  for (const auto& [first, second] : pair.matches) {
    information += Mat3::Identity() - first * first.transpose();
    right += second.cross(first);
  }
  const Stamp apart = pair.second - pair.first;
  return turn_of({exp_so3(information.inverse() * right)}, pair.first + apart / 2, to_seconds(apart), imu);
}

struct Guess {
  Pose T_imu_camera;
  double delay = 0;
  double misfit = 0;  ///< The typical error of a ray.

  /// By a pose's ⊞ error and a delay.
  Guess moved(const VecX& step) const { return {boxplus(T_imu_camera, step.head<6>()), delay + step[6]}; }
};

/// How far each second ray is from where the first could have gone, at any depth. Zero where the path is not known.
Eigen::Matrix3Xd ray_errors(const std::vector<Pair>& pairs, const Track& body, const Guess& guess) {
  Eigen::Matrix3Xd errors = Eigen::Matrix3Xd::Zero(3, static_cast<Eigen::Index>(pairs.size() * kMatchesKept));
  Eigen::Index column = 0;
  const Stamp delay = from_seconds(guess.delay);
  for (const Pair& pair : pairs) {
    const std::optional<Pose> motion = body.between(pair.second - delay, pair.first - delay);
    const Pose T_second_first = guess.T_imu_camera.inverse() * motion.value_or(Pose()) * guess.T_imu_camera;
    for (const auto& [first, second] : pair.matches) {
      const Vec3 far = T_second_first.R * first;
      const Vec3 slide = second.cross(T_second_first.p);
      const double nearness = -second.cross(far).dot(slide) / (slide.squaredNorm() + 1e-12);
      const Vec3 ray = far + std::clamp(nearness, 0.0, 1 / kNearestPatch) * T_second_first.p;
      if (motion) errors.col(column) = ray.normalized() - second;
      ++column;
    }
  }
  return errors;
}

/// Gauss–Newton on the sum of the errors' sizes. Position and delay are drawn gently towards where they started.
Guess descend(const std::vector<Pair>& pairs, const Track& body, Guess guess, int steps) {
  constexpr double kNudge = 1e-4;
  VecX pull(7);
  pull << Vec3::Zero(), Vec3::Constant(1 / (0.03 * 0.03)), 1 / (0.01 * 0.01);
  VecX moved = VecX::Zero(7);
  for (int round = 0; round < steps; ++round) {
    const Eigen::Matrix3Xd errors = ray_errors(pairs, body, guess);
    const Eigen::ArrayXd weights = (kRayNoise * (errors.colwise().norm().array() + kRayNoise)).rsqrt();
    const auto weighed = [&](const Eigen::Matrix3Xd& values) -> VecX {
      return (values * weights.matrix().asDiagonal()).eval().reshaped();
    };
    MatX J(7, errors.size());
    for (int i = 0; i < 7; ++i)
      J.row(i) = weighed(ray_errors(pairs, body, guess.moved(kNudge * VecX::Unit(7, i))) - errors) / kNudge;
    const MatX information = product_transposed(J, J) + MatX((pull.array() + 1).matrix().asDiagonal());
    const VecX step = -solve_positive(information, product(J, weighed(errors)) + pull.cwiseProduct(moved));
    guess = guess.moved(step);
    moved += step;
  }
  const VecX sizes = ray_errors(pairs, body, guess).colwise().norm();
  std::vector<double> known(sizes.begin(), sizes.end());
  std::erase(known, 0.0);
  guess.misfit = known.size() < kFewestPairs * kFewestMatches ? 1 : rig_check::trimmed_mean(std::move(known));
  return guess;
}

}  // namespace

std::optional<Sensor> place_camera(Sensor camera, bool stated, const Track& body, const Footage& footage,
                                   const std::deque<ImuSample>& imu) {
  const std::vector<Pair> pairs = pairs_of(camera, footage);
  if (pairs.size() < kFewestPairs || imu.empty()) return std::nullopt;
  std::vector<rig_check::Turn> turns;
  std::vector<Pair> few;
  for (const Pair& pair : pairs) {
    if (turns.size() % (pairs.size() / 40 + 1) == 0) few.push_back(pair);
    turns.push_back(apparent_turn(pair, imu));
  }
  Pose& mounting = camera.T_imu_sensor;
  const std::optional<rig_check::Coupling> coupling = couple(rig_check::GyroFit(turns), mounting.R);

  // Parallax bends the apparent turns, and a vehicle's have one axis. So it also starts from each way to face.
  const Guess seen{{coupling ? coupling->gain.transpose() : mounting.R, mounting.p}, coupling ? coupling->delay : 0};
  std::vector<Guess> guesses{descend(few, body, {mounting}, 8)};
  for (const Mat3& swap : rig_check::axis_swaps()) {
    if (swap.determinant() > 0)
      guesses.push_back(descend(few, body, {{seen.T_imu_camera.R * swap, mounting.p}, seen.delay}, 8));
  }
  const Guess rough = std::ranges::min(guesses, {}, &Guess::misfit);
  for (const Guess& rival : guesses) {
    const bool apart = rig_check::degrees_between(rival.T_imu_camera.R, rough.T_imu_camera.R) > 3 * kMistake;
    if (apart && rough.misfit > 0.7 * rival.misfit) return std::nullopt;
  }

  const Guess best = descend(pairs, body, rough, 8);
  const bool believed = stated && rig_check::degrees_between(best.T_imu_camera.R, mounting.R) < kMistake;
  mounting = {best.T_imu_camera.R, believed ? mounting.p : best.T_imu_camera.p};
  camera.time_offset += best.delay;
  return camera;
}

}  // namespace plait::calibrate
