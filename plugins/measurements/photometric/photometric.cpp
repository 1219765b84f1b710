#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "comparison.hpp"
#include "plait/error.hpp"
#include "plait/measurement.hpp"
#include "plait/plugin.hpp"

namespace plait::photometric {

/// SA-LIVO VI: patches on LiDAR points, from a window of earlier images, compared with the current one.
class Photometric final : public Measurement {
 public:
  void declare(Declaration& declaration) override {
    declaration.sensor(kCamera, sensor_);
    declaration.input("map", map_, "Gives each anchor its plane.");
    declaration.input("brightness", brightness_,
                      "Explains changes in brightness. Without it, there are taken to be none.",
                      Declaration::Count::kOptional);
    settings_.declare(declaration);
  }

  void start(Setup& /*setup*/) override {
    if (settings_.max_rejection <= settings_.good_rejection) {
      throw InputError(fmt::format("node `{}`: max_rejection ({}) must be above good_rejection ({})", identity().node,
                                   settings_.max_rejection, settings_.good_rejection));
    }
    if (brightness_ == nullptr) brightness_ = &constant_brightness_;
    settings_.anchors.margin = settings_.tap_spacing() + 2;
    selector_.emplace(*sensor_->camera, settings_.anchors);
    cutter_.emplace(*sensor_->camera, settings_.tap_spacing());
    comparer_.emplace(settings_, *cutter_, *brightness_);
  }

  void prepare(Prior& prior) override {
    const auto& images = prior.estimate().frame().of(*sensor_).images;
    cutter_->pyramid().reset(images.empty() ? nullptr : images.back());
    level_ = settings_.levels;
    comparisons_.clear();
    tally_ = {};
  }

  Association associate(const Estimate& estimate) override {
    if (!image() || window_.empty()) return Association::kFinal;
    const bool same_level = level_ == 0;
    level_ = std::max(level_ - 1, 0);
    const double allowed_turn = settings_.resample_shift / sensor_->camera->focal_length();
    const SensorPose current = estimate.pose(*sensor_, image()->stamp);
    tally_ = {};
    comparisons_.resize(window_.size());
    for (std::size_t i = 0; i < window_.size(); ++i) {
      const Relation now = relate(estimate, window_[i], current);
      if (!same_level || comparisons_[i].turn_until(now) >= allowed_turn) {
        const Mat6 prior = estimate.covariance(now.T_reference_current.variable);
        comparisons_[i] = comparer_->compare(window_[i], now, prior, level_);
      }
      tally_ += comparisons_[i].tally;
    }
    return level_ == 0 ? Association::kFinal : Association::kCoarse;
  }

  void linearize(const Estimate& estimate, std::vector<Form>& forms) override {
    const double quality = tally_.quality(settings_);
    if (quality == 0) return;
    const SensorPose current = estimate.pose(*sensor_, image()->stamp);
    for (std::size_t i = 0; i < comparisons_.size(); ++i) {
      const Comparison& frozen = comparisons_[i];
      if (frozen.used.empty()) continue;
      const Relation now = relate(estimate, window_[i], current);
      forms.push_back(moved(frozen.form, now.variable(), now.minus(frozen.relation)));
      forms.back().quality = quality;
    }
  }

  void remember(Memory& memory) override {
    const Estimate& posterior = memory.estimate();
    anchors_ = 0;
    if (!image()) return;
    for (std::size_t i = 0; i < comparisons_.size(); ++i) {
      for (const std::size_t used : comparisons_[i].used) ++window_[i].observations[used].uses;
    }
    comparer_->learn(tally_);
    make_room(window_, settings_, memory.belief());
    const SensorPose now = posterior.pose(*sensor_, image()->stamp);
    const Mat6 doubt = settings_.pose_noise ? doubt_in(posterior, now) : Mat6::Zero();
    window_.push_back({memory.belief().clone(now), brightness_->memo(posterior), doubt,
                       observe(select_anchors(posterior, now.pose), now.pose, settings_, *cutter_)});
    anchors_ = window_.back().observations.size();
  }

  void report(Report& report) const override {
    report.add("anchors", static_cast<double>(anchors_));
    report.add("matches", tally_.valid);
    report.add("rejected", tally_.rejected);
    report.add("rms", tally_.rms());
    report.add("bearing_noise", comparer_->bearing_noise());
    report.add("quality", tally_.quality(settings_));
  }

  void restart() override {
    window_.clear();
    comparisons_.clear();
  }

 private:
  const std::shared_ptr<const Image>& image() { return cutter_->pyramid().image(); }

  Relation relate(const Estimate& estimate, const Reference& reference, const SensorPose& current) const {
    return {relative(estimate.clone(reference.pose), current), brightness_->unknowns(estimate, reference.brightness)};
  }

  /// The paper's filter takes the map and the window to be exact, so its P is the doubt in the pose against them.
  /// Plait's also holds their drift, which the clones account for.
  Mat6 doubt_in(const Estimate& posterior, const UncertainPose& T_world_camera) const {
    const UncertainPose local = window_.empty() ? map_->anchor().locate(posterior, T_world_camera)
                                                : relative(posterior.clone(window_.back().pose), T_world_camera);
    return posterior.covariance(both_rotated(local.pose.R.transpose()) * local.variable);
  }

  std::span<const vision::Anchor> select_anchors(const Estimate& posterior, const Pose& T_world_camera) {
    const vision::GreyView grey = vision::GreyView::of(*image());
    const auto floor = static_cast<float>(settings_.min_gradient * settings_.min_gradient);
    return selector_->select(posterior, T_world_camera, *map_,
                             [&](const vision::Vec2f& pixel) { return vision::gradient_energy(grey, pixel) - floor; });
  }

  const Sensor* sensor_ = nullptr;
  PlaneMap* map_ = nullptr;
  Brightness* brightness_ = nullptr;
  Settings settings_;

  ConstantBrightness constant_brightness_;
  std::optional<vision::AnchorSelector> selector_;
  std::optional<PatchCutter> cutter_;
  std::optional<Comparer> comparer_;
  std::deque<Reference> window_;

  // This frame's.
  int level_ = 0;                        ///< Of the last association; before the first, one above the coarsest.
  std::vector<Comparison> comparisons_;  ///< One for each reference, once associate() has run.
  Tally tally_;
  std::size_t anchors_ = 0;
};

}  // namespace plait::photometric

PLAIT_PLUGIN(plait::photometric::Photometric, "photometric",
             "Direct image alignment of patches on LiDAR points, over a window of earlier images.")
