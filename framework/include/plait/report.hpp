#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plait/state.hpp"

namespace plait {

/// How far a frame's pose can be trusted. After a lost frame, tracking restarts in a new segment.
enum class Status { kGood, kDegraded, kLost };
std::string_view to_string(Status status);

/// A fault after which a run cannot be trusted throughout, though tracking goes on.
inline constexpr std::string_view kDeadReckoning = "long dead reckoning";

/// All that is known of one frame once it is done: a row of frames.csv.
struct FrameResult {
  Stamp stamp = 0;
  Navigation navigation;  ///< In the odometry frame, which never jumps.
  NavigationMatrix covariance = NavigationMatrix::Zero();
  Pose T_map_odom;             ///< The backends' correction at the time.
  std::optional<bool> placed;  ///< In a run within a stored map: whether T_map_odom leads into it.
  Status status = Status::kGood;
  std::string doubt;                ///< Why the status is not good.
  std::vector<std::string> faults;  ///< What the nodes found wrong with this frame's readings.
  std::vector<std::string> notes;   ///< What they have to tell the user, a sentence each.
  std::vector<StampedPose> window;  ///< The latest frames as a smoother knows them now; see FusionPolicy::window().
  int segment = 0;
  int iterations = 0;
  double milliseconds = 0;  ///< The frame loop's wall time.
  /// `ms.NODE` for each node's time, `NODE.NAME` for what it reports, and each extra block with its σ. The names are
  /// the same object in every frame.
  std::shared_ptr<const std::vector<std::string>> names;
  std::vector<double> values;
};

/// Where a node writes what it has to say about a frame.
class Report {
 public:
  /// Fills `result`. The first frame passes `new_names`, which collects the names.
  Report(FrameResult& result, std::vector<std::string>* new_names) : result_(&result), new_names_(new_names) {}

  /// A node adds the same names in the same order in every frame, with NaN where it has no value.
  void add(std::string_view name, double value);
  /// Lowers the frame's status.
  void doubt(Status status, std::string_view reason);
  /// Counts a fault of the readings, such as "image repeated". The run's summary gives the totals.
  void fault(std::string_view what);
  /// Adds a sentence to the run's summary, unless it is there already.
  void note(std::string sentence);
  /// Called by the host: what follows is this node's.
  void begin_node(std::string_view node) { node_ = node; }

 private:
  FrameResult* result_;
  std::vector<std::string>* new_names_;
  std::string_view node_;
};

}  // namespace plait
