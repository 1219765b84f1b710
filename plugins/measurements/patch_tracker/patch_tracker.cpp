#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "keyframe.hpp"
#include "plait/measurement.hpp"
#include "plait/plugin.hpp"
#include "plait/services/witness.hpp"
#include "plait/statistics.hpp"

namespace plait::patch_tracker {
namespace {

/// A keyframe with fewer landmarks than this is not worth its image.
constexpr std::size_t kFewestLandmarks = 4;
/// The least share of the landmarks in view that must be found.
constexpr double kFewestFound = 0.25;
/// Where less than this share of the landmarks is seen again, as from a car, the grid has that many times the cells.
constexpr double kFleeting = 0.65;
constexpr double kFineCells = 2.5;
/// An image is left out if its errors are typically this many times what noise and the prior explain, squared.
constexpr double kContradiction = 30;
constexpr int kWideSearchPeriod = 4;  ///< Images.
/// It testifies only if this many landmarks can be expected to fit. They are taken to be that far off, m.
constexpr double kFewestWitnesses = 15;
constexpr double kRange = 5;
/// After this many outvoted images it is the landmarks that are wrong. While the clock is less well known than that, s,
/// they get longer to show its offset.
constexpr int kMostOutvoted = 2;
constexpr double kUnprovenClock = 0.005;
constexpr int kMostOutvotedUnproven = 8;
constexpr double kHonestFactor = 3;
constexpr int kManyImages = 20;
/// The median of χ² with two degrees of freedom.
constexpr double kMedianError = 1.39;

/// The factor by which squared errors of two degrees of freedom are too large, by their median.
double typical(const std::vector<double>& errors) { return median(errors) / kMedianError; }

/// Follows LiDAR-anchored patches for as long as they stay recognisable, each against the image that it was cut from.
class PatchTracker final : public Measurement, public Witness {
 public:
  void declare(Declaration& declaration) override {
    declaration.sensor(kCamera, sensor_);
    declaration.input("map", map_, "The planes that give each patch its depth and its warp.");
    declaration.parameter("cells", cells_, "The image is divided into about this many cells, with a landmark in each.")
        .between(4, 10'000);
    declaration.parameter("max_keyframes", max_keyframes_, "Past this many, the one with the fewest landmarks goes.")
        .between(1, 100);
    declaration.parameter("refill", refill_, "A keyframe is added when only this share of the landmarks is left.")
        .between(0, 1);
    declaration.parameter("min_gradient", min_gradient_, "A landmark's patch has this much texture in every direction.")
        .in("grey levels/px")
        .between(0, 255);
    declaration.parameter("pixel_sigma", tuning_.pixel_sigma, "A found patch's error beyond what image noise explains.")
        .in("px")
        .between(0.001, 10);
    declaration.parameter("depth_sigma", tuning_.depth_sigma, "A plane's error beyond what its fit explains.")
        .in("m")
        .between(0, 1);
    declaration.parameter("min_correlation", tuning_.min_correlation, "A patch that correlates less is not found.")
        .between(0, 1);
    declaration
        .parameter("max_stretch", tuning_.max_stretch, "A patch that is warped by more than this factor retires.")
        .between(1.01, 10);
    declaration.parameter("levels", tuning_.levels, "Pyramid levels, used only while the pose is in doubt.")
        .between(1, vision::Pyramid::kMaxLevels);
  }

  void start(Setup& /*setup*/) override {
    grid_.emplace(make_grid(cells_));
    fine_grid_.emplace(make_grid(kFineCells * cells_));
  }

  void prepare(Prior& prior) override {
    const auto& images = prior.estimate().frame().of(*sensor_).images;
    const std::shared_ptr<const Image> newest = images.empty() ? nullptr : images.back();
    // A real camera's noise never repeats. A simulator's image may, but only at rest.
    repeated_ = newest && last_image_ && newest->grey == last_image_->grey && moves(prior.estimate());
    if (newest) last_image_ = newest;
    image_.reset(repeated_ ? nullptr : newest);
    start_over(prior.estimate(), false);
  }

  const Sensor& sensor() const override { return *sensor_; }

  void start_over(const Estimate& /*prior*/, bool outvoted) override {
    outvoted_ = outvoted;
    trust_.settled = false;
    surprise_ = 0;
  }

  /// It never contradicts, since it leaves out such an image by itself.
  std::optional<Testimony> testimony() const override {
    if (!image_.image() || outvoted_) return std::nullopt;
    // With nothing to compare itself to, it still answers for a form that it gave.
    if (usual_fit_ * landmarks() < kFewestWitnesses) return trust_.settled ? std::optional(Testimony{}) : std::nullopt;
    const double usual = usual_fit_ * std::max<double>(in_view_, landmarks() / 2.0);
    return Testimony{static_cast<double>(errors_.size()) / usual, fitting(trust_.variance_factor) / usual, false,
                     kRange};
  }

  std::optional<double> share_that_fits() const override {
    if (!image_.image() || outvoted_ || in_view_ < kFewestWitnesses) return std::nullopt;
    // A factor that has grown to excuse a wrong estimate must not vouch for it.
    return fitting(std::min(trust_.variance_factor, kHonestFactor)) / in_view_;
  }

  Association associate(const Estimate& estimate) override {
    if (!image_.image() || outvoted_) return Association::kFinal;
    const View now = view(estimate);
    // A wide search that fails is not worth repeating at once: the image may simply be dark.
    const bool widely = hard_images_ % kWideSearchPeriod == 1;
    in_view_ = 0;
    for (Keyframe& keyframe : keyframes_) in_view_ += keyframe.track(now, image_, widely);
    return Association::kFinal;
  }

  void linearize(const Estimate& estimate, std::vector<Form>& forms) override {
    if (!image_.image() || outvoted_) return;
    const View now = view(estimate);
    errors_.clear();
    for (Keyframe& keyframe : keyframes_) keyframe.reproject(now, errors_);
    // When most patches are not found, the rest are likely to be lookalikes.
    if (errors_.size() < kFewestLandmarks || kFewestFound * in_view_ > static_cast<double>(errors_.size())) return;

    if (!trust_.settled) {
      std::vector<double> ratios;
      for (const Keyframe& keyframe : keyframes_) keyframe.surprises(trust_.variance_factor, ratios);
      surprise_ = typical(ratios);
    }
    trust_.typical_error = std::max(typical(errors_), 1.0);
    // Most of the view may be a door or a lorry. Then the patches agree with each other, and with no other sensor.
    if (contradicts()) return;
    for (Keyframe& keyframe : keyframes_) {
      if (auto form = keyframe.form(trust_)) forms.push_back(std::move(*form));
    }
    trust_.settled = true;
  }

  void remember(Memory& memory) override {
    if (image_.image()) outvoted_images_ = outvoted_ ? outvoted_images_ + 1 : 0;
    if (image_.image() && landmarks() > 0) ++(trust_.settled ? used_images_ : rejected_images_);
    if (!image_.image() || (outvoted_ && outvoted_images_ <= patience(memory.estimate()))) return;
    const View now = view(memory.estimate());
    const double offset = memory.estimate().time_offset(*sensor_);
    if (std::abs(offset - std::exchange(offset_, offset)) > kClockJump || outvoted_) {
      outvoted_images_ = 0;
      while (!keyframes_.empty()) drop_smallest(memory);
      trust_ = {};
      surprise_ = 0;
    }
    // Real calibrations and surfaces are worse than the noise model, by a factor that the errors themselves tell.
    if (contradicts()) trust_.variance_factor *= std::pow(surprise_, 0.2);
    if (trust_.settled) trust_.variance_factor *= std::pow(trust_.typical_error / trust_.variance_factor, 0.2);
    const double before = landmarks();
    tally_ = {};
    for (Keyframe& keyframe : keyframes_) keyframe.review(now, trust_.variance_factor, tally_);
    hard_images_ = 2 * tally_.inliers < tally_.searched ? hard_images_ + 1 : 0;
    if (tally_.searched > 0) usual_fit_ += 0.4 * (static_cast<double>(tally_.inliers) / tally_.searched - usual_fit_);
    if (before > 0) kept_share_ += 0.2 * (tally_.inliers / before - kept_share_);
    while (!keyframes_.empty() && smallest()->size() < kFewestLandmarks) drop_smallest(memory);
    if (static_cast<double>(landmarks()) <= refill_ * std::max(filled_to_, cells_ / 4)) add_keyframe(now, memory);
  }

  void report(Report& report) const override {
    report.add("landmarks", landmarks());
    report.add("inliers", image_.image() ? tally_.inliers : 0);
    report.add("searched", tally_.searched);
    report.add("found", static_cast<double>(errors_.size()));
    report.add("variance_factor", trust_.variance_factor);
    if (contradicts()) report.fault("image outvoted");
    if (rejected_images_ > used_images_ + kManyImages) {
      report.note("Most images of `" + sensor_->name + "` were rejected. Check its calibration and its clock.");
    }
    if (repeated_) report.fault("image repeated");
    report.add("keyframes", static_cast<double>(keyframes_.size()));
  }

  void restart() override {
    keyframes_.clear();
    trust_ = {};
    last_image_.reset();
    kept_share_ = 1;
    usual_fit_ = 0;
    used_images_ = rejected_images_ = outvoted_images_ = 0;
    hard_images_ = 0;
    tally_ = {};
  }

 private:
  vision::AnchorSelector make_grid(double cells) const {
    const Camera& camera = sensor_->camera.value();
    const double cell_size = std::sqrt(static_cast<double>(camera.width()) * camera.height() / cells);
    return {camera,
            {.max_points = 30'000,
             .points_per_cell = 10,
             .cell_size = std::max(static_cast<int>(cell_size), kSide),
             .margin = kSide + 2,
             .min_range = 0.7,
             .depth_radius = kSide,
             .max_depth_step = 1,
             .max_depth_share = 0.2,
             .max_view_angle = 1.5,
             .max_plane_distance = 0.06,
             .needs_plane = false,
             .onto_plane = true}};
  }

  bool contradicts() const { return surprise_ > kContradiction; }

  int patience(const Estimate& estimate) const {
    const Variable offset = estimate.calibration(*sensor_, kTimeOffset, 1).variable;
    const bool unproven =
        !offset.entries.empty() && estimate.covariance(offset)(0, 0) > kUnprovenClock * kUnprovenClock;
    return unproven ? kMostOutvotedUnproven : kMostOutvoted;
  }

  double fitting(double variance_factor) const {
    return static_cast<double>(
        std::ranges::count_if(errors_, [&](double error) { return error < kOutlier * variance_factor; }));
  }

  int landmarks() const {
    std::size_t count = 0;
    for (const Keyframe& keyframe : keyframes_) count += keyframe.size();
    return static_cast<int>(count);
  }

  View view(const Estimate& estimate) const { return {estimate, *sensor_, image_.image()->stamp, map_->anchor()}; }

  std::vector<Keyframe>::iterator smallest() { return std::ranges::min_element(keyframes_, {}, &Keyframe::size); }

  void drop_smallest(Memory& memory) {
    memory.belief().marginalise(smallest()->clone());
    keyframes_.erase(smallest());
  }

  void add_keyframe(const View& now, Memory& memory) {
    if (std::ssize(keyframes_) >= max_keyframes_) drop_smallest(memory);
    vision::AnchorSelector& grid = kept_share_ < kFleeting && hard_images_ < kWideSearchPeriod ? *fine_grid_ : *grid_;
    for (const Keyframe& keyframe : keyframes_) keyframe.occupy(grid);
    const vision::GreyView image = image_.level(0);
    const auto least = static_cast<float>(min_gradient_ * min_gradient_);
    const auto anchors = grid.select(memory.estimate(), now.in_world.pose, *map_,
                                     [&](const vision::Vec2f& pixel) { return trackability(image, pixel) - least; });
    if (anchors.size() >= kFewestLandmarks) {
      keyframes_.emplace_back(now, tuning_, memory, image_.image(), anchors);
    }
    filled_to_ = landmarks();
  }

  const Sensor* sensor_ = nullptr;
  PlaneMap* map_ = nullptr;
  int cells_ = 150;
  int max_keyframes_ = 6;
  double refill_ = 0.7;
  double min_gradient_ = 1;
  Tuning tuning_;

  std::optional<vision::AnchorSelector> grid_;
  std::optional<vision::AnchorSelector> fine_grid_;
  double kept_share_ = 1;  ///< Of the landmarks, that the next image shows again.
  double usual_fit_ = 0;   ///< The share of those in view that fit.
  std::vector<Keyframe> keyframes_;
  int filled_to_ = 0;
  int hard_images_ = 0;  ///< In a row, with under half of the landmarks found.
  Keyframe::Tally tally_;
  vision::Pyramid image_;
  std::shared_ptr<const Image> last_image_;
  bool repeated_ = false;
  double offset_ = 0;  ///< The time offset at the last image. If it jumps, the keyframes may be misplaced.
  int used_images_ = 0;
  int rejected_images_ = 0;
  bool outvoted_ = false;
  int outvoted_images_ = 0;  ///< In a row.
  double surprise_ = 0;      ///< By this factor the errors were larger than the prior allows.
  int in_view_ = 0;
  std::vector<double> errors_;
  Keyframe::Trust trust_;
};

}  // namespace
}  // namespace plait::patch_tracker

PLAIT_PLUGIN(plait::patch_tracker::PatchTracker, "patch_tracker",
             "Tracks long-lived, plane-warped patches, and measures their reprojection errors.")
