#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "matches.hpp"
#include "plait/measurement.hpp"
#include "plait/plugin.hpp"
#include "plait/services/scan_fit.hpp"
#include "plait/services/witness.hpp"
#include "plait/support/stuck_lidar.hpp"

namespace plait::point_to_plane {
namespace {

/// The weights are kept while no point has moved farther than this since they were found, m.
constexpr double kReweighDistance = 0.004;
/// And the matches, while none has moved farther than this.
constexpr double kSamePlace = 1e-4;
constexpr double kAnnealing = 0.7;
/// Below this share of inliers among the matches a frame is degraded, and after this many such frames tracking is lost.
constexpr double kPoorShare = 0.4;
constexpr int kPoorFramesUntilLost = 5;
constexpr double kForgiveness = 0.25;
/// A pose that has run away finds few planes: less than this share of what the scans before it found. How many that is
/// depends on the scene.
constexpr double kFewestMatches = 0.15;
constexpr double kSharePace = 0.05;
constexpr double kSupportPace = 0.4;
constexpr double kFewestToJudge = 50;
/// A view is blocked if nearly all of it is within this range, m, and that many times nearer than the last open one.
constexpr double kNearestWorld = 1;
constexpr double kSuddenlyNearer = 2.5;
/// A beam that meets a plane at less than this sees it edge on, rad.
constexpr float kEdgeOn = 0.02F;

/// SA-LIVO's LiDAR measurement (section V): distances of downsampled returns from the map's planes.
class PointToPlane final : public Measurement, public ScanFit, public Witness {
 public:
  void declare(Declaration& declaration) override {
    declaration.sensor(kLidar, lidar_);
    declaration.input("map", map_, "The planes to match. Each scan is added to them.");
    declaration.offer<ScanFit>(*this);
    declaration.parameter("leaf_size", leaf_size_, "The scan is thinned to one point in each cube of this edge.")
        .in("m")
        .between(0.01, 10);
    declaration
        .parameter("target_leaves", target_leaves_,
                   "Lets the leaf size follow the scene, from half to four times `leaf_size`, so that a scan keeps "
                   "about this many points; 0 for a fixed size.")
        .between(0, 1'000'000);
    declaration.parameter("max_points", max_points_, "A frame with more returns is first sampled down to this many.")
        .between(100, 100'000'000);
    declaration.parameter("min_range", range_.min_range, "Nearer returns are dropped.").in("m").between(0.01, 100);
    declaration.parameter("max_range", range_.max_range, "Farther returns are dropped.").in("m").between(1, 10'000);
    declaration.parameter("continuous", continuous_,
                          "Lets the update bend the scan along its path, so that it observes "
                          "velocity and time offset too, instead of moving it rigidly.");
    noise_.declare(declaration);
  }

  void start(Setup& /*setup*/) override {
    range_.max_points = static_cast<std::size_t>(max_points_);
    current_leaf_size_ = leaf_size_;
  }

  void prepare(Prior& prior) override {
    stuck_.watch(prior.estimate(), *lidar_);
    start_over(prior.estimate(), false);
    if (builder_ && has_scan()) {
      // What the last scan added to the planes in view carries the error of its pose.
      map_->hand_over(prior, prior.estimate().clone(*builder_), matches_.novelty());
      prior.belief().marginalise(*std::exchange(builder_, std::nullopt));
    }
    all_silent_ =
        std::ranges::all_of(prior.estimate().frame().readings, [](const Readings& one) { return one.scans.empty(); });
  }

  void start_over(const Estimate& prior, bool outvoted) override {
    deskew(prior, *lidar_, range_, scan_);
    if (blocked_ = is_blocked(); blocked_ || stuck_ || outvoted) scan_.points.clear();
    filter_.apply(scan_, current_leaf_size_);
    // The first scan sets the map's scale, so its own must be right.
    for (int attempt = 0; attempt < 3 && frames_ == 0 && target_leaves_ > 0 && has_scan(); ++attempt) {
      follow_scale(1);
      filter_.apply(scan_, current_leaf_size_);
    }
    if (has_scan()) {
      const int bending = prior.trajectory().is_measured() ? 2 : 3;
      handles_ = ScanHandles(prior, *lidar_, map_->anchor(), scan_, continuous_ ? bending : 1);
      match(prior);
    }
    last_.reset();
    fused_ = false;
  }

  Association associate(const Estimate& estimate) override {
    form_.reset();
    if (has_scan() && distance(handles_.place(estimate), associated_) > kSamePlace) match(estimate);
    return Association::kFinal;
  }

  void linearize(const Estimate& estimate, std::vector<Form>& forms) override {
    fused_ = true;
    if (!has_scan() || matches_.size() == 0) {
      fit_ = {};
      support_ = {};
      return;
    }
    const ScanHandles::Placement now = handles_.place(estimate);
    const VecX step = now.minus(associated_);
    if (!form_ || distance(now, weighed_) > kReweighDistance || matches_.allowance() > 1) {
      // Once the iteration has moved the pose, its last step says better than the prior how far off it still is. The
      // doubt must shrink in any case, or wrong matches could keep it wide and lead the pose ever farther away.
      doubt_ = last_ ? std::min(distance(now, *last_), kAnnealing * doubt_) : 0.5 * map_->resolution();
      form_ = matches_.weigh(step, doubt_, noise_, {});
      weighed_ = now;
      fit_ = {matches_.rigid(form_->information), matches_.noise_floor(), matches_.median_range(), matches_.inliers()};
      support_ = matches_.support();
    }
    last_ = now;
    forms.push_back(moved(*form_, handles_.variable(estimate), step));
  }

  std::optional<Testimony> testimony() const override {
    if (!has_scan() || usual_support_.near == 0) return std::nullopt;
    const double range = matches_.median_range();
    return Testimony{support_.near / usual_support_.near, support_.weakest_against(usual_support_, range),
                     contradicts(), range};
  }

  void commit(const Estimate& posterior) override {
    if (!has_scan()) return;
    const auto matches = static_cast<double>(matches_.size());
    const double inliers = fused_ ? fit_.matches : matches;
    const auto points = static_cast<double>(points_.size());
    const double least = fewest_matches();
    const bool contradicted = contradicts();
    usual_share_ += kSharePace * (matches / points - usual_share_);
    // One scan that happens to fit does not make up for one that did not.
    const bool poor = frames_ > 0 && (contradicted || inliers < kPoorShare * least);
    poor_frames_ = std::max(0.0, poor_frames_ + (poor ? 1 : -kForgiveness));
    // A map that took in the scans that contradict it would soon agree with them, and hide the loss.
    if (contradicted && frames_ >= kPoorFramesUntilLost) return;
    usual_support_.follow(support_, kSupportPace);

    handles_.place(posterior).place(filter_.leaves(), points_);
    samples_.resize(points_.size());
    for (std::size_t i = 0; i < points_.size(); ++i)
      samples_[i] = {points_[i], noise_.weight_in_map(filter_.leaves()[i])};
    inserted_ = true;
    open_range_ = matches_.median_range();
    map_->insert(samples_, current_leaf_size_);
    ++frames_;
    follow_scale(0.2);
  }

  void remember(Memory& memory) override {
    if (!std::exchange(inserted_, false)) return;
    const SensorPose middle = memory.estimate().pose(*lidar_, std::midpoint(scan_.first, scan_.last));
    if (map_->anchor().is_tied()) {
      builder_ = memory.belief().clone(middle);
    } else {
      map_->hand_over(memory, middle, Mat6::Identity());
    }
  }

  void report(Report& report) const override {
    report.add("points", static_cast<double>(filter_.leaves().size()));
    report.add("matches", has_scan() ? static_cast<double>(matches_.size()) : 0);
    report.add("inliers", fit_.matches);
    report.add("leaf_size", current_leaf_size_);
    if (blocked_) report.fault("view blocked");
    if (stuck_) report.fault("scan repeated");
    if (all_silent_) report.doubt(Status::kDegraded, "no returns");
    if (poor_frames_ > 0) {
      report.doubt(poor_frames_ < kPoorFramesUntilLost ? Status::kDegraded : Status::kLost, "the scan misses the map");
    }
  }

  void restart() override {
    builder_.reset();
    frames_ = 0;
    poor_frames_ = usual_share_ = open_range_ = 0;
    fit_ = {};
    usual_support_ = {};
    stuck_ = {};
  }

  const Sensor& sensor() const override { return *lidar_; }
  const Summary& scan_fit() const override { return fit_; }

 private:
  bool has_scan() const { return !scan_.points.empty(); }

  double fewest_matches() const { return kFewestMatches * usual_share_ * static_cast<double>(points_.size()); }

  bool contradicts() const {
    const auto matches = static_cast<double>(matches_.size());
    return fused_ && matches >= std::max(fewest_matches(), kFewestToJudge) && fit_.matches < kPoorShare * matches;
  }

  /// Whether something near has suddenly filled the view. It rides along, and says nothing of the world.
  bool is_blocked() const {
    const auto limit = static_cast<float>(std::min(kNearestWorld, open_range_ / kSuddenlyNearer));
    std::size_t near = 0;
    for (std::size_t i = 0; i < scan_.points.size(); i += 16) near += scan_.points[i].position.norm() < limit ? 16 : 0;
    return has_scan() && 10 * near > 9 * scan_.points.size();
  }

  void match(const Estimate& estimate) {
    associated_ = handles_.place(estimate);
    const std::vector<Leaf>& leaves = filter_.leaves();
    associated_.place(leaves, points_);
    planes_.resize(leaves.size());
    map_->find(points_, planes_);
    if (noise_.fitted) drop_edge_on_planes();
    const Mat6 covariance = estimate.covariance(handles_.variable(estimate)).bottomRightCorner(6, 6);
    matches_.build({leaves, points_, planes_, associated_.origin(), covariance, handles_.count()}, noise_);
  }

  /// One ring of a spinning LiDAR that bends round a corner, or spreads along its beams, fits a very thin plane through
  /// the sensor. Such planes are the scan pattern, not the scene. Weighed by their thickness, they hold the pose still.
  void drop_edge_on_planes() {
    const std::vector<Leaf>& leaves = filter_.leaves();
    for (std::size_t i = 0; i < leaves.size(); ++i) {
      if (planes_[i] == nullptr) continue;
      const float along = planes_[i]->normal.dot(leaves[i].position);
      if (along * along < kEdgeOn * kEdgeOn * leaves[i].position.squaredNorm()) planes_[i] = nullptr;
    }
  }

  /// Moves the leaf size by the share `pace` of the way to the one that would give the target number of leaves.
  void follow_scale(double pace) {
    if (target_leaves_ == 0) return;
    // Leaves cover surfaces, so their number goes with the inverse square of their size.
    const double excess = static_cast<double>(filter_.leaves().size()) / target_leaves_;
    current_leaf_size_ = std::clamp(current_leaf_size_ * std::pow(excess, pace / 2), leaf_size_ / 2, 4 * leaf_size_);
  }

  /// About how far a typical point moves between two placements.
  double distance(const ScanHandles::Placement& a, const ScanHandles::Placement& b) const {
    const VecX steps = a.minus(b);
    double farthest = 0;
    for (Eigen::Index k = 0; k < steps.size(); k += 6) {
      farthest =
          std::max(farthest, steps.segment<3>(k).norm() * matches_.median_range() + steps.segment<3>(k + 3).norm());
    }
    return farthest;
  }

  const Sensor* lidar_ = nullptr;
  PlaneMap* map_ = nullptr;
  double leaf_size_ = 0.2;
  int target_leaves_ = 0;
  int max_points_ = 40'000;
  DeskewOptions range_;
  bool continuous_ = false;
  NoiseModel noise_;

  // This frame.
  DeskewedScan scan_;
  LeafFilter filter_;
  ScanHandles handles_;
  std::vector<Vec3> points_;
  std::vector<const Plane*> planes_;
  std::vector<PlaneMap::Sample> samples_;
  Matches matches_;
  ScanHandles::Placement associated_;
  ScanHandles::Placement weighed_;
  std::optional<ScanHandles::Placement> last_;  ///< At the last linearisation.
  std::optional<Form> form_;                    ///< At `associated_`, with the weights of `weighed_`.
  bool all_silent_ = false;                     ///< No LiDAR of the rig has returns.
  double doubt_ = 0;                            ///< How far off the pose may still be, m.
  Summary fit_;
  Support support_;

  Support usual_support_;
  StuckLidar stuck_;
  double current_leaf_size_ = 0;
  bool fused_ = false;
  bool blocked_ = false;
  double open_range_ = 0;  ///< The median range of the last scan that the map took.
  bool inserted_ = false;
  std::optional<BlockId>
      builder_;  ///< The pose of the last scan that the map took, until the next shows what it added.
  int frames_ = 0;
  double poor_frames_ = 0;
  double usual_share_ = 0;  ///< Of the points, that find a plane.
};

}  // namespace
}  // namespace plait::point_to_plane

PLAIT_PLUGIN(plait::point_to_plane::PointToPlane, "point_to_plane",
             "Matches a LiDAR's returns to the planes of a map, and extends the map.")
