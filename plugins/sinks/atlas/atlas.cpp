#include <numeric>
#include <utility>

#include "plait/error.hpp"
#include "plait/pieces.hpp"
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
    visit_.trajectory.push_back(now);
    pieces_.add(result);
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
    restarted_ = true;
  }

  void report(Report& report) const override {
    if (!restarted_ || all_segments_) return;
    report.note("The atlas leaves out any segment that nothing ties to the longest.");
  }

  void close(const Correction& correction) override {
    close_view();
    // A segment that nothing ties to the longest lies anywhere, and would spoil the map.
    pieces_.tie(correction);
    const auto is_stray = [&](const auto& moment) { return !all_segments_ && pieces_.at(moment.stamp) != 0; };
    std::erase_if(visit_.trajectory, is_stray);
    std::erase_if(visit_.views, is_stray);
    for (auto& [stamp, pose] : visit_.trajectory) pose = correction.apply(stamp, pose);
    for (View& view : visit_.views) view.T_map_view = correction.apply(view.stamp, view.T_map_view);

    writer_->add(visit_);
    placing::survey({&visit_, 1}, [&](const Key& key, const Tile& tile) { writer_->add(key, tile); });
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
    visit_.views.push_back({std::midpoint(begin->stamp, view_end_), {Mat3::Identity(), origin}, PackedCloud(points)});
  }

  KeyframeRule rule_{.distance = 1, .angle = 45};
  int view_points_ = 3000;
  bool all_segments_ = false;

  placing::Gatherer gatherer_{3000, 50};
  std::optional<Writer> writer_;
  Visit visit_;  ///< In the odometry's frame, until the end.
  Pieces pieces_;
  bool restarted_ = false;
  std::optional<StampedPose> view_begin_;
  Stamp view_end_ = 0;
};

}  // namespace plait::atlas

PLAIT_PLUGIN(plait::atlas::Atlas, "atlas", "Writes the atlas, a map that later runs can be placed in and merged with.")
