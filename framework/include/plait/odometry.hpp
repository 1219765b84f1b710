#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "plait/correction.hpp"
#include "plait/graph.hpp"

namespace plait {

/// What a whole run came to.
struct Outcome {
  Correction correction;
  std::size_t scans = 0;                      ///< Of the first LiDAR, in the frames that were estimated.
  double loop_seconds = 0;                    ///< The frame loop's wall time, warm-up included.
  double backend_seconds = 0;                 ///< The backends' busy time.
  Rig rig;                                    ///< The rig with the last estimates of its calibration.
  std::vector<int> offsets;                   ///< The sensors whose time offset was estimated.
  std::vector<int> mountings;                 ///< The sensors whose mounting was.
  std::vector<std::string> notes;             ///< What was inferred about the input, a sentence each.
  std::map<std::string, std::size_t> faults;  ///< Messages that were dropped or mended, as in "imu: late" → 3.
};

/// The estimator: messages go in, frames come out. It is synchronous, and its results depend only on the graph and the
/// messages. Offline runs and embedding programs both drive it.
class Odometry {
 public:
  /// Called for each frame in order, from within push() or finish().
  using Listener = std::function<void(const FrameResult&, const Estimate& posterior)>;
  /// Called for each IMU sample as the estimator gets it, in order and in SI units, after the frames that it completes.
  using ImuListener = std::function<void(const ImuSample&)>;

  /// Starts the graph's nodes.
  Odometry(Graph graph, const std::filesystem::path& output_folder, Listener listener, ImuListener on_imu = {});
  Odometry(const Odometry&) = delete;
  Odometry& operator=(const Odometry&) = delete;
  ~Odometry();

  const Graph& graph() const;
  bool wants_colour() const;

  /// Takes one message and estimates the frames that it completes. Throws PluginError if a node fails, and InputError
  /// if the messages cannot be used; finish() still saves what there is.
  void push(Message message);
  /// In place of push(), for a program that passes its messages through an Intake of its own.
  void push_mended(Message message);
  /// Tells the backends where the user believes the rig to be.
  void suggest(const Pose& T_map_imu);
  /// From now on a backend's result takes effect when it is there, if that is later than it was due.
  void stop_waiting_for_backends();
  /// Estimates the frames that are still open, waits for the backends, and lets the nodes write their files. If this
  /// throws, a second call returns the outcome so far.
  Outcome finish();

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace plait
