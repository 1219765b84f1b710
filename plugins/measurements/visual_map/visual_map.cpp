#include <algorithm>
#include <cmath>
#include <deque>
#include <optional>
#include <utility>

#include "alignment.hpp"
#include "plait/measurement.hpp"
#include "plait/plugin.hpp"

namespace plait::visual_map {
namespace {

/// A coarse level is left once a step has moved the patches by less than this share of its pixel, or after this many.
constexpr double kSettledShift = 0.5;
constexpr int kMostStepsOnLevel = 3;
/// A match has missed if its error is this many times the typical one.
constexpr double kMissedError = 16;

/// FAST-LIVO2's visual update: patches on the points of a lasting map, warped by their planes and aligned from coarse
/// to fine.
class VisualMap final : public Measurement {
 public:
  void declare(Declaration& declaration) override {
    declaration.sensor(kCamera, sensor_);
    declaration.input("map", planes_, "Gives each point its plane.");
    declaration.input("brightness", brightness_,
                      "Explains changes in brightness. Without it, there are taken to be none.",
                      Declaration::Count::kOptional);
    settings_.declare(declaration);
  }

  void start(Setup& /*setup*/) override {
    if (brightness_ == nullptr) brightness_ = &constant_brightness_;
    selector_.emplace(camera(), settings_.anchors);
    cutter_.emplace(camera(), kTapSpacing);
    restart();
  }

  void prepare(Prior& prior) override {
    const Estimate& estimate = prior.estimate();
    const auto& images = estimate.frame().of(*sensor_).images;
    cutter_->pyramid().reset(images.empty() ? nullptr : images.back());
    level_.reset();
    tracks_.clear();
    matches_ = 0;
    if (!image()) return;
    ++images_;
    tracks_ = submap_->retrieve(map_, estimate, estimate.place(*sensor_, image()->stamp), locate(estimate).pose);
  }

  Association associate(const Estimate& estimate) override {
    if (tracks_.empty()) return Association::kFinal;
    const Pose now = locate(estimate).pose;
    if (!level_) {
      level_ = {settings_.levels - 1, 0};
    } else if (const double shift = alignment_->shift(estimate, now); level_->index == 0) {
      if (shift < settings_.resample_shift) return Association::kFinal;
    } else if (shift * vision::level_scale(level_->index) < kSettledShift || ++level_->steps == kMostStepsOnLevel) {
      level_ = {level_->index - 1, 0};
    }
    alignment_->compare(estimate, now, tracks_, level_->index);
    return level_->index == 0 ? Association::kFinal : Association::kCoarse;
  }

  void linearize(const Estimate& estimate, std::vector<Form>& forms) override {
    if (level_) alignment_->linearize(estimate, locate(estimate), forms);
  }

  void remember(Memory& memory) override {
    if (!image()) return;
    const Estimate& posterior = memory.estimate();
    const Pose now = locate(posterior).pose;
    for (const auto& view : open_) view->pose = view->locate(posterior, planes_->anchor()).pose;
    travel_to(now.p);
    alignment_->compare(posterior, now, tracks_, 0);
    alignment_->learn();
    review();
    // Some new points never match, so a view is judged by the image after it.
    if (images_ == last_view_ + 1) filled_to_ = std::max(matches_, filled_to_ / 2);
    const bool depleted = matches_ <= settings_.refill * filled_to_;
    if (depleted || images_ - last_view_ >= settings_.patch_period) add_view(memory, now);
  }

  void report(Report& report) const override {
    report.add("points", static_cast<double>(map_.size()));
    report.add("in_view", static_cast<double>(tracks_.size()));
    report.add("matches", matches_);
    report.add("views", tracks_.empty() ? 0 : static_cast<double>(alignment_->views()));
    report.add("error", tracks_.empty() ? NAN : alignment_->typical_error());
  }

  void restart() override {
    map_ = PointMap(settings_.voxel_size);
    submap_.emplace(settings_, camera());
    alignment_.emplace(settings_, *cutter_, *brightness_, planes_->anchor());
    open_.clear();
    tracks_.clear();
    level_.reset();
    milestone_.reset();
    filled_to_ = 0;
  }

 private:
  const Camera& camera() const { return sensor_->camera.value(); }
  const std::shared_ptr<const Image>& image() { return cutter_->pyramid().image(); }

  /// The camera in the frame that the maps are stored in.
  UncertainPose locate(const Estimate& estimate) {
    return planes_->anchor().locate(estimate, estimate.pose(*sensor_, image()->stamp));
  }

  /// Travel is counted in whole steps, so that jitter at rest adds up to nothing.
  void travel_to(const Vec3& position) {
    const double step = (position - milestone_.value_or(position)).norm();
    if (milestone_ && step < settings_.voxel_size) return;
    travelled_ += static_cast<float>(step);
    milestone_ = position;
  }

  /// Tells each point whether it matched at the posterior.
  void review() {
    for (std::size_t i = 0; i < tracks_.size(); ++i) {
      const Alignment::Outcome& outcome = alignment_->outcomes()[i];
      Point& point = *tracks_[i].point;
      if (outcome.kind == Alignment::Outcome::Kind::kMatched &&
          outcome.error < kMissedError * alignment_->typical_error()) {
        point.misses = 0;
        point.used = travelled_;
        ++matches_;
      } else {
        ++point.misses;
      }
    }
  }

  void add_view(Memory& memory, const Pose& now) {
    const Estimate& posterior = memory.estimate();
    const SensorPose in_world = posterior.pose(*sensor_, image()->stamp);
    const auto view = std::make_shared<View>(View{images_, now, std::nullopt, brightness_->memo(posterior)});
    renew_patches(view);
    filled_to_ = matches_ + add_points(posterior, in_world.pose, view);
    map_.forget(travelled_ - static_cast<float>(settings_.retention), static_cast<std::size_t>(settings_.capacity));
    last_view_ = images_;

    if (settings_.open_views == 0) return;
    make_room(memory.belief());
    view->clone = memory.belief().clone(in_world);
    open_.push_back(view);
  }

  /// Fixes the poses of the views that no patch refers to, and then of the oldest.
  void make_room(Belief& belief) {
    const auto close = [&](auto view) {
      belief.marginalise(std::exchange((*view)->clone, std::nullopt).value());
      return open_.erase(view);
    };
    for (auto view = open_.begin(); view != open_.end();) view = view->use_count() == 1 ? close(view) : std::next(view);
    while (std::ssize(open_) >= settings_.open_views) close(open_.begin());
  }

  /// Each point that matched keeps its cell, and gets a new patch if its newest is old or far away.
  void renew_patches(const std::shared_ptr<const View>& view) {
    for (std::size_t i = 0; i < tracks_.size(); ++i) {
      Point& point = *tracks_[i].point;
      if (point.misses > 0) continue;
      const Vec2& pixel = alignment_->outcomes()[i].pixel;
      selector_->take(pixel);
      const Patch& newest = point.newest();
      const bool is_old = images_ - newest.view->image >= settings_.patch_period;
      if (!is_old && (pixel - newest.sight.pixel).norm() <= settings_.patch_shift) continue;
      // The point is where its reference's ray meets the plane, and that view may have been refined.
      const Patch& reference = *tracks_[i].patch;
      const auto sighting = point.sight(reference, reference.view->pose, camera(), view->pose);
      if (!sighting) continue;
      if (auto patch = cut_patch(*cutter_, view, view->pose.p + sighting->sight.ray, settings_.levels)) {
        point.add(std::move(*patch), settings_.max_patches);
      }
    }
  }

  /// The σ of the camera's aim, rad. Where a node estimates the mounting, the filter knows it.
  double doubt_in_aim(const Estimate& posterior) const {
    const Variable turn = posterior.calibration(*sensor_, kMounting, 6).variable.rows(0, 3);
    return turn.entries.empty() ? settings_.bearing_noise : std::sqrt(posterior.covariance(turn).trace());
  }

  /// In each other cell, the return with the strongest gradient becomes a point. Returns how many did.
  int add_points(const Estimate& posterior, const Pose& T_world_camera, const std::shared_ptr<const View>& view) {
    const vision::GreyView grey = cutter_->pyramid().level(0);
    const auto least = static_cast<float>(settings_.min_gradient * settings_.min_gradient);
    const auto strength = [&](const vision::Vec2f& pixel) { return vision::gradient_energy(grey, pixel) - least; };
    const Pose T_map_world = view->pose * T_world_camera.inverse();
    const double bearing_noise = doubt_in_aim(posterior);
    int added = 0;
    for (const vision::Anchor& anchor : selector_->select(posterior, T_world_camera, *planes_, strength)) {
      const Vec3 ray = anchor.position - T_world_camera.p;
      if (!submap_->is_clear(anchor.pixel, ray.norm())) continue;
      const Vec3 normal = anchor.plane.normal.cast<double>();
      const double misplaced = bearing_noise * normal.cross(ray).norm();
      Point point{T_map_world * anchor.position,
                  T_map_world.R * (normal.dot(ray) < 0 ? normal : -normal),
                  anchor.height_variance(ray.norm()) + misplaced * misplaced,
                  {},
                  travelled_};
      std::optional<Patch> patch = cut_patch(*cutter_, view, point.position, settings_.levels);
      if (!patch) continue;
      point.add(std::move(*patch), settings_.max_patches);
      map_.add(std::move(point));
      ++added;
    }
    return added;
  }

  const Sensor* sensor_ = nullptr;
  PlaneMap* planes_ = nullptr;
  Brightness* brightness_ = nullptr;
  Settings settings_;

  ConstantBrightness constant_brightness_;
  std::optional<vision::AnchorSelector> selector_;
  std::optional<vision::PatchCutter> cutter_;
  std::optional<Submap> submap_;
  std::optional<Alignment> alignment_;

  PointMap map_;
  std::deque<std::shared_ptr<View>> open_;  ///< The views that have a clone, oldest first.
  int images_ = 0;
  int last_view_ = 0;
  int filled_to_ = 0;  ///< The points in use after that view.
  float travelled_ = 0;
  std::optional<Vec3> milestone_;

  // This frame's.
  struct Level {
    int index = 0;
    int steps = 0;
  };
  std::optional<Level> level_;  ///< Of the last association.
  std::vector<Track> tracks_;
  int matches_ = 0;
};

}  // namespace
}  // namespace plait::visual_map

PLAIT_PLUGIN(plait::visual_map::VisualMap, "visual_map",
             "Direct image alignment against a lasting map of plane-warped patches, after the FAST-LIVO2 paper.")
