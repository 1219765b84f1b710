#include "plait/odometry.hpp"

#include <exception>
#include <set>
#include <utility>

#include "backend_runner.hpp"
#include "blame.hpp"
#include "drift.hpp"
#include "frame_cutter.hpp"
#include "frame_loop.hpp"
#include "plait/intake.hpp"
#include "plait/sink.hpp"
#include "stopwatch.hpp"

namespace plait {
namespace {

template <class Kind>
std::vector<Kind*> nodes_with(const Graph& graph, Role role) {
  std::vector<Kind*> found;
  for (const auto& node : graph.nodes) {
    if (node->role() == role) found.push_back(static_cast<Kind*>(node.get()));
  }
  return found;
}

/// The sensors that sinks claim and no other node does. A declaration only binds, so asking again changes nothing.
std::set<int> sensors_for_sinks(const Graph& graph) {
  std::set<int> of_sinks;
  std::set<int> of_others;
  for (const auto& node : graph.nodes) {
    Declaration declaration;
    node->declare(declaration);
    std::set<int>& claimed = node->role() == Role::kSink ? of_sinks : of_others;
    const Sensor* const* const single = declaration.sensor_claim().target;
    if (single != nullptr && *single != nullptr) claimed.insert((*single)->index);
    for (const Declaration::GroupClaim& group : declaration.group_claims()) {
      for (const Sensor* sensor : *group.target) claimed.insert(sensor->index);
    }
  }
  for (const int index : of_others) of_sinks.erase(index);
  return of_sinks;
}

}  // namespace

/// Strings intake, cutter, loop, backends and sinks together, and divides the run into segments.
class Odometry::Implementation {
 public:
  Implementation(Graph graph, const std::filesystem::path& output_folder, Listener listener)
      : graph_(std::move(graph)),
        listener_(std::move(listener)),
        cutter_(*graph_.rig, graph_.frames, graph_.sensors, sensors_for_sinks(graph_)),
        loop_(graph_, output_folder),
        intake_(*graph_.rig, [this](Message message) { cutter_.add(std::move(message)); }),
        sinks_(nodes_with<Sink>(graph_, Role::kSink)),
        backends_(nodes_with<Backend>(graph_, Role::kBackend), graph_.frames.backend_lag) {}

  const Graph& graph() const { return graph_; }
  bool wants_colour() const { return loop_.wants_colour(); }

  void push(Message message) {
    if (failed_) throw std::logic_error("the odometry has failed or finished, and takes no more messages");
    failed_ = true;
    timed([&] { intake_.push(std::move(message)); });
    take_frames();
    failed_ = false;
  }

  Outcome finish() {
    if (std::exchange(finished_, true)) return outcome();
    // Whatever fails here, the nodes that can still write their files do so before the error is passed on.
    std::exception_ptr first_error;
    const auto attempt = [&](const auto& work) {
      try {
        work();
      } catch (const std::exception&) {
        if (!first_error) first_error = std::current_exception();
      }
    };
    const bool failed_before = std::exchange(failed_, true);
    if (!failed_before) attempt([&] { take_last_frames(); });
    attempt([&] { backends_.finish(loop_.belief().mean()); });
    for (Sink* sink : sinks_) attempt([&] { blaming(*sink, [&] { sink->close(backends_.correction()); }); });
    for (const auto& node : graph_.nodes) {
      if (node->role() == Role::kBackend) continue;
      attempt([&] { blaming(*node, [&] { node->finish(loop_.belief().mean()); }); });
    }
    if (first_error && !failed_before) std::rethrow_exception(first_error);
    return outcome();
  }

 private:
  /// Time spent here counts as the next frame's.
  template <class Work>
  void timed(Work&& work) {
    const Stopwatch stopwatch(milliseconds_);
    work();
  }

  void take_frames() {
    while (true) {
      std::optional<Frame> frame;
      timed([&] { frame = cutter_.next(); });
      if (!frame) return;
      take(std::move(*frame));
    }
  }

  void take_last_frames() {
    intake_.flush();
    cutter_.close();
    take_frames();
    cutter_.drop_the_rest();
    while (!opening_.empty()) open_segment();
    if (segment_ < 0) {
      throw InputError(
          "no frame could be formed: " + cutter_.describe_streams() +
          ". The sensors must overlap in time; set a sensor's time_offset in the rig if its clock differs");
    }
  }

  void take(Frame frame) {
    const bool after_gap = last_end_ && frame.begin != *last_end_;
    last_end_ = frame.end;
    if (after_gap) {
      while (!opening_.empty()) open_segment();
      tracking_ = false;
      gap_end_ = frame.end;
    }
    admit(std::move(frame));
  }

  void admit(Frame frame) {
    if (tracking_) {
      estimate(frame);
      return;
    }
    opening_.push_back(std::move(frame));
    if (to_seconds(opening_.back().end - opening_.front().end) >= graph_.frames.warm_up) open_segment();
  }

  void open_segment() {
    if (++segment_ > 0) {
      backends_.drain();
      for (const auto& node : graph_.nodes) {
        if (node->role() == Role::kBackend || node->role() == Role::kSink) blaming(*node, [&] { node->restart(); });
      }
    }
    std::vector<Frame> frames = std::exchange(opening_, {});
    timed([&] { loop_.start_segment(frames, last_pose_); });
    tracking_ = true;
    for (Frame& frame : frames) admit(std::move(frame));
  }

  void estimate(Frame& frame) {
    FrameResult result;
    std::optional<Estimate> posterior;
    timed([&] {
      posterior = loop_.estimate(frame, result);
      backends_.submit(*posterior);
      auto pose_covariance = result.covariance.topLeftCorner<6, 6>();
      pose_covariance += drift_.advance(result.navigation.pose.p, pose_covariance);
    });
    backends_.work_if_alone();

    last_pose_ = result.navigation.pose;
    tracking_ = result.status != Status::kLost;
    if (frame.end == gap_end_) Report(result, nullptr).doubt(Status::kLost, "the IMU was silent for over a second");
    result.T_map_odom = backends_.correction().apply(frame.end, *last_pose_) * last_pose_->inverse();
    result.segment = segment_;
    result.milliseconds = std::exchange(milliseconds_, 0);
    loop_milliseconds_ += result.milliseconds;
    count_scans(frame);

    cutter_.complete_for_sinks(frame);
    for (Sink* sink : sinks_) blaming(*sink, [&] { sink->write(*posterior, result); });
    if (listener_) listener_(result, *posterior);
  }

  void count_scans(const Frame& frame) {
    for (const Sensor* lidar : graph_.rig->of_type(kLidar)) {
      if (counted_lidar_ == nullptr && !frame.of(*lidar).scans.empty()) counted_lidar_ = lidar;
    }
    if (counted_lidar_ == nullptr) return;
    for (const ScanPiece& piece : frame.of(*counted_lidar_).scans) {
      if (&piece.points.back() == &piece.scan->points.back()) ++scans_;
    }
  }

  Outcome outcome() const {
    Outcome outcome;
    outcome.correction = backends_.correction();
    outcome.scans = scans_;
    outcome.loop_seconds = loop_milliseconds_ / 1000;
    outcome.backend_seconds = backends_.busy_seconds();
    outcome.notes = intake_.notes();
    outcome.faults = intake_.faults();
    outcome.faults.insert(cutter_.faults().begin(), cutter_.faults().end());
    outcome.rig = *graph_.rig;
    const State& last = loop_.belief().mean();
    for (Sensor& sensor : outcome.rig.sensors) {
      const StateLayout::Calibration& blocks = last.layout().calibration(sensor.index);
      if (!blocks.time_offset.empty()) outcome.offsets.push_back(sensor.index);
      if (!blocks.mounting.empty()) outcome.mountings.push_back(sensor.index);
      sensor.time_offset = last.time_offset(sensor);
      sensor.T_imu_sensor = last.mounting(sensor);
    }
    return outcome;
  }

  Graph graph_;
  Listener listener_;
  FrameCutter cutter_;
  FrameLoop loop_;
  Intake intake_;
  std::vector<Sink*> sinks_;
  BackendRunner backends_;
  Drift drift_;

  std::vector<Frame> opening_;  ///< The first frames of the next segment, held for its warm-up.
  bool tracking_ = false;
  bool failed_ = false;
  bool finished_ = false;
  int segment_ = -1;
  std::optional<Stamp> last_end_;
  std::optional<Stamp> gap_end_;  ///< The end of the first frame after a gap.
  std::optional<Pose> last_pose_;
  const Sensor* counted_lidar_ = nullptr;  ///< The first that reached the estimator.
  std::size_t scans_ = 0;
  double milliseconds_ = 0;
  double loop_milliseconds_ = 0;
};

Odometry::Odometry(Graph graph, const std::filesystem::path& output_folder, Listener listener)
    : implementation_(std::make_unique<Implementation>(std::move(graph), output_folder, std::move(listener))) {}

Odometry::~Odometry() = default;

const Graph& Odometry::graph() const { return implementation_->graph(); }

bool Odometry::wants_colour() const { return implementation_->wants_colour(); }

void Odometry::push(Message message) { implementation_->push(std::move(message)); }

Outcome Odometry::finish() { return implementation_->finish(); }

}  // namespace plait
