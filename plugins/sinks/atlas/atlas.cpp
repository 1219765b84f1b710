#include <algorithm>
#include <numeric>
#include <utility>

#include "plait/error.hpp"
#include "plait/plugin.hpp"
#include "plait/sink.hpp"
#include "plait/support/keyframe_rule.hpp"
#include "plugins/backends/atlas_format/file.hpp"
#include "plugins/backends/placing/sampling.hpp"
#include "plugins/backends/placing/surveyor.hpp"

namespace plait::atlas {

/// Keeps a view for every metre. When the poses are final, it surveys their tiles and writes both.
class Atlas final : public Sink {
 public:
  void declare(Declaration& declaration) override {
    declaration.parameter("spacing", rule_.distance, "The distance between views.").in("m").between(0.1, 10);
    declaration.parameter("view_points", view_points_, "How many points a view keeps.").between(100, 1e6);
    declaration.parameter("all_segments", all_segments_,
                          "After a loss, keep even the segments that no loop ties to the longest, as GNSS may allow.");
    gatherer_.declare(declaration);
  }

  void start(Setup& setup) override {
    gatherer_.require_lidar(identity().node);
    if (setup.output_folder().empty())
      throw InputError("an atlas needs a folder to be written to; name one with --out");
    writer_.emplace(setup.output_folder() / "atlas");
  }

  void write(const Estimate& posterior, const FrameResult& result) override {
    const StampedPose now{result.stamp, result.navigation.pose};
    std::vector<StampedPose>& trajectory = segments_.back().trajectory;
    trajectory.push_back(now);
    if (result.status == Status::kLost) return;
    if (!view_begin_ || rule_.is_due(view_begin_->pose, now.pose)) {
      close_view();
      view_begin_ = now;
    }
    if (to_seconds(now.stamp - view_begin_->stamp) > kLongestView) return;
    gatherer_.add(posterior);
    view_end_ = now.stamp;
  }

  void restart() override {
    close_view();
    segments_.emplace_back();
  }

  void report(Report& report) const override {
    if (segments_.size() == 1 || all_segments_) return;
    report.note("The atlas leaves out the surfaces of any segment that nothing ties to the longest.");
  }

  void close(const Correction& correction) override {
    close_view();
    const std::vector<bool> kept = segments_to_keep(correction);
    Visit visit;
    for (std::size_t i = 0; i < segments_.size(); ++i) {
      for (const auto& [stamp, pose] : segments_[i].trajectory) {
        visit.trajectory.push_back({stamp, correction.apply(stamp, pose)});
      }
      if (!kept[i]) continue;
      for (View& view : segments_[i].views) {
        view.T_map_view = correction.apply(view.stamp, view.T_map_view);
        visit.views.push_back(std::move(view));
      }
    }
    writer_->add(visit);
    placing::survey({&visit, 1}, [&](const Key& key, const Tile& tile) { writer_->add(key, tile); });
    writer_->close();
  }

 private:
  static constexpr double kLongestView = 1.5;  ///< s. A rig at rest adds nothing after that.
  static constexpr float kVoxel = 0.15F;       ///< m.

  void close_view() {
    const std::optional<StampedPose> begin = std::exchange(view_begin_, std::nullopt);
    if (!begin || gatherer_.empty()) return;
    const Vec3 origin = gatherer_.viewpoint();
    const Cloud points = placing::evenly(placing::voxel_means(gatherer_.take(origin), kVoxel), view_points_);
    segments_.back().views.push_back(
        {std::midpoint(begin->stamp, view_end_), {Mat3::Identity(), origin}, PackedCloud(points)});
  }

  /// A segment that nothing ties to the others lies anywhere, and would spoil the map.
  std::vector<bool> segments_to_keep(const Correction& correction) const {
    const bool all_placed = correction.placed && correction.doubts.empty();
    std::vector<std::size_t> group(segments_.size());
    if (!all_segments_ && !all_placed) std::iota(group.begin(), group.end(), 0);
    const auto group_at = [&](Stamp stamp) {
      const auto holder = std::find_if(segments_.begin(), segments_.end() - 1, [&](const Visit& segment) {
        return !segment.trajectory.empty() && stamp <= segment.trajectory.back().stamp;
      });
      return group[holder - segments_.begin()];
    };
    for (const auto& [earlier, later] : correction.loops)
      std::ranges::replace(group, group_at(later), group_at(earlier));

    std::vector<std::size_t> views(segments_.size());
    for (std::size_t i = 0; i < group.size(); ++i) views[group[i]] += segments_[i].views.size();
    const auto longest = static_cast<std::size_t>(std::ranges::max_element(views) - views.begin());
    std::vector<bool> kept(group.size());
    for (std::size_t i = 0; i < group.size(); ++i) kept[i] = group[i] == longest;
    return kept;
  }

  KeyframeRule rule_{.distance = 1, .angle = 45};
  int view_points_ = 3000;
  bool all_segments_ = false;

  placing::Gatherer gatherer_{3000, 50};
  std::optional<Writer> writer_;
  std::vector<Visit> segments_{1};  ///< In the odometry's frame.
  std::optional<StampedPose> view_begin_;
  Stamp view_end_ = 0;
};

}  // namespace plait::atlas

PLAIT_PLUGIN(plait::atlas::Atlas, "atlas", "Writes the atlas, a map that later runs can be placed in and merged with.")
