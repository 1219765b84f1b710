#include "tools/calibrate/search.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

#include "tools/calibrate/placing.hpp"

namespace plait::calibrate {
namespace {

constexpr int kMostPasses = 5;
constexpr int kQuickSeconds = 25;
constexpr double kShortestPart = 6;  ///< Seconds.
constexpr int kMostParts = 4;

class Searcher {
 public:
  Searcher(const Player& player, const PartialRig& given)
      : player_(&player), unknowns_(&player.unknowns()), given_(&given), sigma_(unknowns_->each(&Unknown::prior)) {
    search_.placed = search_.centre = search_.best = given.rig;
    if (given.rig.has_imu()) search_.sensors.insert(given.rig.imu().index);
  }

  /// Each LiDAR finds its own path, is placed by that, and is then refined with the reference alone.
  void place_lidars() {
    for (const Sensor* lidar : given_->rig.of_type(kLidar)) {
      if (player_->footage().of<Scan>(*lidar).empty()) continue;
      const bool is_body = !given_->rig.has_imu() && !search_.reference;
      if (!admit(*lidar, is_body ? std::nullopt : place(*lidar))) continue;
      search_.reference = search_.reference.value_or(lidar->index);
      improve({given_->rig.has_imu() ? given_->rig.imu().index : *search_.reference, lidar->index});
    }
  }

  void place_cameras() {
    if (!search_.reference) return;
    for (const Sensor* camera : given_->rig.of_type(kCamera)) {
      Sensor start = *camera;
      if (!is_stated(start)) start.T_imu_sensor.p = search_.best.sensors[*search_.reference].T_imu_sensor.p;
      const Track& body = search_.passes.front().track;
      admit(*camera, place_camera(start, is_stated(start), body, player_->footage(), felt()));
    }
  }

  /// One more pass with every sensor. Returns whether it changed anything that matters.
  bool refine() {
    if (!search_.reference) return false;
    ++search_.whole_passes;
    return improve(search_.sensors);
  }

  /// A filter that is sure of what it cannot see stays where it starts. So each part starts wrong, in its own way.
  void play_parts() {
    if (!search_.reference) return;
    const Footage& footage = player_->footage();
    const int count = std::clamp(static_cast<int>(footage.seconds() / kShortestPart), 2, kMostParts);
    VecX wrong = (2 * unknowns_->each(&Unknown::useful)).cwiseMin(unknowns_->each(&Unknown::prior));
    for (int i = 0; i < wrong.size(); ++i) {
      // Two LiDARs that start far apart would each build a map of their own.
      const int sensor = (*unknowns_)[i].sensor;
      if (sensor != *search_.reference && given_->rig.sensors[sensor].type == kLidar) wrong[i] /= 4;
    }
    const MatX J = judged_errors(*unknowns_, search_.best, *search_.reference);
    std::vector<Take> takes;
    for (int part = 0; part < count; ++part) {
      VecX judged = wrong;
      for (int i = 0; i < judged.size(); ++i) {
        // Walsh's functions: each unknown is too large in half of the parts, and its neighbours in other halves.
        const unsigned pattern = count == 2 ? 1 : 1 + i % 3;
        if ((std::popcount(pattern & static_cast<unsigned>(part)) + i / 2) % 2 == 1) judged[i] *= -1;
      }
      const VecX start = solve_positive(product(J.transpose(), J), product(J.transpose(), judged));
      const Stamp length = (footage.end - footage.begin) / count;
      takes.push_back({unknowns_->with_sigmas(unknowns_->plus(search_.best, start), sigma_.cwiseMax(start.cwiseAbs())),
                       search_.sensors, footage.begin + part * length, footage.begin + (part + 1) * length});
    }
    search_.parts = player_->play(takes);
  }

  Search take() { return std::move(search_); }

 private:
  bool is_stated(const Sensor& sensor) const { return !given_->unmounted.contains(sensor.index); }

  std::deque<ImuSample> felt() const {
    if (given_->rig.has_imu()) return player_->footage().imu;
    return felt_along(search_.passes.front().track, player_->footage());
  }

  /// A short, rough path will do for most rigs. Narrow places need a fine map, and gentle motion needs all there is.
  std::optional<Sensor> place(const Sensor& lidar) const {
    const std::deque<ImuSample> imu = felt();
    Take whole{given_->rig, {lidar.index}};
    whole.rig.sensors[lidar.index].T_imu_sensor = {};
    Take quick = whole;
    quick.rough = true;
    if (const std::optional<Stamp> start = liveliest(imu, kQuickSeconds)) {
      quick.from = *start;
      quick.to = *start + from_seconds(kQuickSeconds);
    }
    for (const Take& take : {quick, whole}) {
      const Pass own = player_->play(take);
      if (auto placed = place_lidar(lidar, is_stated(lidar), own.track, player_->footage(), imu)) return placed;
    }
    return std::nullopt;
  }

  /// Lets a sensor take part from where it was placed, or else from where the user put it.
  bool admit(const Sensor& sensor, const std::optional<Sensor>& placed) {
    if (!placed && !is_stated(sensor)) return false;
    search_.sensors.insert(sensor.index);
    if (!placed) return true;
    Rig moved = given_->rig;
    moved.sensors[sensor.index] = *placed;
    VecX change = unknowns_->minus(moved, given_->rig);
    search_.placed = unknowns_->plus(search_.placed, change);
    search_.best = unknowns_->plus(search_.best, change);
    for (const std::vector<int>& quantity : unknowns_->quantities()) {
      const auto is_near = [&](int i) {
        return (*unknowns_)[i].stated && std::abs(change[i]) < 3 * (*unknowns_)[i].prior;
      };
      if (!std::ranges::all_of(quantity, is_near)) continue;
      for (const int i : quantity) change[i] = 0;
    }
    search_.centre = unknowns_->plus(search_.centre, change);
    return true;
  }

  bool improve(const std::set<int>& sensors) {
    const Pass& pass =
        search_.passes.emplace_back(player_->play({unknowns_->with_sigmas(search_.best, sigma_), sensors}));
    const VecX prior = unknowns_->each(&Unknown::prior);
    Solution solution = solve(pass, unknowns_->minus(search_.centre, search_.best), prior);
    const VecX sigma = solution.covariance.diagonal().cwiseSqrt();
    for (int i = 0; i < unknowns_->size(); ++i) {
      const Unknown& one = (*unknowns_)[i];
      if (!sensors.contains(one.sensor)) solution.change[i] = 0;
      // The next pass has room to move, but not so much that its first frames spoil the map.
      else
        sigma_[i] = std::clamp(3 * sigma[i] + std::abs(solution.change[i]), one.useful / 2, one.prior);
    }
    search_.best = unknowns_->plus(search_.best, solution.change);

    const MatX J = judged_errors(*unknowns_, search_.best, search_.reference.value());
    const VecX noise = product_transposed(product(J, solution.covariance), J).diagonal().cwiseSqrt();
    return (product(J, solution.change).array().abs() > (2 * noise + unknowns_->each(&Unknown::floor)).array()).any();
  }

  const Player* player_;
  const Unknowns* unknowns_;
  const PartialRig* given_;
  Search search_;
  VecX sigma_;  ///< What the next pass starts with.
};

}  // namespace

Solution solve(const Pass& pass, const VecX& centre, const VecX& sigma, double optimism) {
  // In units of the pass's own prior.
  const Eigen::Index size = centre.size();
  const MatX I = MatX::Identity(size, size);
  const VecX unit = pass.start_sigma;
  const MatX scale = unit * unit.transpose();
  const MatX posterior = solve_positive(positive_part(pass.covariance.cwiseQuotient(scale)) + 1e-12 * I, I);
  const VecX prior = unit.cwiseQuotient(sigma).cwiseAbs2();

  const double weight = 1 / (optimism * optimism);
  const MatX covariance = solve_positive(weight * positive_part(posterior - I) + MatX(prior.asDiagonal()), I);
  const VecX right =
      weight * product(posterior, pass.change.cwiseQuotient(unit)) + prior.cwiseProduct(centre.cwiseQuotient(unit));
  return {unit.cwiseProduct(product(covariance, right)), covariance.cwiseProduct(scale)};
}

MatX gyroscope_turn(const Unknowns& unknowns, const Rig& rig) {
  MatX turn = MatX::Zero(3, unknowns.size());
  const std::vector<int> scale =
      rig.has_imu() ? unknowns.places(rig.imu().index, Kind::kGyroscope) : std::vector<int>();
  const auto is_fixed = [&](const Sensor& sensor) {
    return (sensor.type == kLidar || sensor.type == kCamera) &&
           unknowns.places(sensor.index, Kind::kRotation).size() +
                   unknowns.places(sensor.index, Kind::kPosition).size() <
               6;
  };
  if (scale.empty() || std::ranges::any_of(rig.sensors, is_fixed)) return turn;
  for (int axis = 0; axis < 3; ++axis) {
    const int next = (axis + 1) % 3;
    const int last = (axis + 2) % 3;
    turn(axis, scale[3 * last + next]) = 90 / std::numbers::pi;
    turn(axis, scale[3 * next + last]) = -90 / std::numbers::pi;
  }
  return turn;
}

MatX judged_errors(const Unknowns& unknowns, const Rig& rig, int reference) {
  const MatX I = MatX::Identity(unknowns.size(), unknowns.size());
  const auto of_reference = [&](Kind kind) {
    MatX rows = MatX::Zero(3, unknowns.size());
    for (const int i : unknowns.places(reference, kind)) rows(unknowns[i].axis, i) = 1;
    return rows;
  };
  MatX J = I;
  for (int i = 0; i < unknowns.size(); ++i) {
    const Unknown& one = unknowns[i];
    if (one.sensor == reference) {
      if (one.kind == Kind::kRotation) J.row(i) += gyroscope_turn(unknowns, rig).row(one.axis);
      continue;
    }
    J.row(i) -= of_reference(one.kind).row(std::min(one.axis, 2));
    if (one.kind != Kind::kPosition) continue;
    const Vec3 lever = rig.sensors[one.sensor].T_imu_sensor.p - rig.sensors[reference].T_imu_sensor.p;
    J.row(i) += product(hat(lever * std::numbers::pi / 180), of_reference(Kind::kRotation)).row(one.axis);
  }
  return J;
}

Search search(const Player& player, const PartialRig& given, const Progress& progress) {
  Searcher searcher(player, given);
  searcher.place_lidars();
  progress(0.35);
  searcher.place_cameras();
  for (int pass = 1; pass <= kMostPasses; ++pass) {
    progress(0.9 - 0.5 / pass);
    if (!searcher.refine()) break;
  }
  progress(0.85);
  searcher.play_parts();
  return searcher.take();
}

}  // namespace plait::calibrate
