#include "plait/odometry.hpp"

#include <algorithm>
#include <exception>
#include <set>
#include <utility>

#include "backend_runner.hpp"
#include "blame.hpp"
#include "frame_cutter.hpp"
#include "opening.hpp"
#include "plait/intake.hpp"
#include "plait/sink.hpp"
#include "revisions.hpp"
#include "stopwatch.hpp"

namespace plait {
namespace {

constexpr std::size_t kMostNotes = 20;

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
  Implementation(Graph graph, const std::filesystem::path& output_folder, Listener listener, ImuListener on_imu)
      : graph_(std::move(graph)),
        listener_(std::move(listener)),
        on_imu_(std::move(on_imu)),
        cutter_(*graph_.rig, graph_.frames, graph_.sensors, sensors_for_sinks(graph_)),
        loop_(*graph_.rig, output_folder),
        intake_(*graph_.rig, [this](Message message) { accept(std::move(message)); }),
        sinks_(nodes_with<Sink>(graph_, Role::kSink)),
        backends_(nodes_with<Backend>(graph_, Role::kBackend), graph_.frames.backend_lag) {
    if (nodes_with<Node>(graph_, Role::kMotion).empty() || nodes_with<Node>(graph_, Role::kFusion).empty()) {
      throw InputError("a pipeline needs a motion model and a fusion policy");
    }
    for (const auto& node : graph_.nodes) loop_.add(*node);
    for (Starter* starter : nodes_with<Starter>(graph_, Role::kStarter)) starter_ = starter;
  }

  const Graph& graph() const { return graph_; }
  bool wants_colour() const { return loop_.requests().colour; }

  void push(Message message, bool mended) {
    if (failed_) throw std::logic_error("the odometry has failed or finished, and takes no more messages");
    failed_ = true;
    timed([&] { mended ? accept(std::move(message)) : intake_.push(std::move(message)); });
    take_frames();
    failed_ = false;
  }

  void suggest(const Pose& T_map_imu) {
    for (Backend* backend : nodes_with<Backend>(graph_, Role::kBackend)) {
      blaming(*backend, [&] { backend->suggest(T_map_imu); });
    }
  }

  void stop_waiting_for_backends() { backends_.stop_waiting(); }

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
    const State last = last_state();
    attempt([&] { backends_.finish(last); });
    correction_ = backends_.correction();
    correction_.revisions = revisions_.anchors();
    attempt([&] { calibrate_rig(last); });
    for (Backend* backend : nodes_with<Backend>(graph_, Role::kBackend)) {
      attempt([&] { blaming(*backend, [&] { backend->conclude(correction_, rig_); }); });
    }
    for (Sink* sink : sinks_) attempt([&] { blaming(*sink, [&] { sink->close(correction_); }); });
    for (const auto& node : graph_.nodes) {
      if (node->role() == Role::kBackend) continue;
      attempt([&] { blaming(*node, [&] { node->finish(last); }); });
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

  State last_state() const { return loop_.has_estimate() ? loop_.estimate().state() : loop_.prior().mean(); }

  void calibrate_rig(const State& last) {
    rig_ = *graph_.rig;
    for (Sensor& sensor : rig_.sensors) {
      sensor.time_offset = last.time_offset(sensor);
      sensor.T_imu_sensor = last.mounting(sensor);
    }
    for (const auto* node : nodes_with<Calibration>(graph_, Role::kCalibration)) node->refine(last, rig_);
  }

  void accept(Message message) {
    if (const auto* sample = std::get_if<ImuSample>(&message.data); sample && on_imu_) samples_.push_back(*sample);
    cutter_.add(std::move(message));
  }

  void take_frames() {
    while (true) {
      std::optional<Frame> frame;
      timed([&] { frame = cutter_.next(); });
      if (!frame) break;
      take(std::move(*frame));
    }
    for (const ImuSample& sample : std::exchange(samples_, {})) on_imu_(sample);
  }

  void take_last_frames() {
    intake_.flush();
    cutter_.close();
    take_frames();
    cutter_.drop_the_rest();
    while (!opening_.empty()) open_segment();
    if (graph_.rig->has_imu() && last_end_ && to_seconds(dropped_until_ - *last_end_) > 1) {
      ++faults_[graph_.rig->imu().name + ": " + std::string(kImuEndedEarly)];
    }
    if (segment_ < 0) {
      throw InputError(
          "no frame could be formed: " + cutter_.describe_streams() +
          ". The sensors must overlap in time; set a sensor's time_offset in the rig if its clock differs");
    }
  }

  void take(Frame frame) {
    if (loop_.carrier_of(frame) == nullptr) {
      ++faults_["frames: dropped for want of IMU samples"];
      dropped_until_ = frame.end;
      return;
    }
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
    timed([&] {
      Opening stage(loop_, frames);
      if (starter_ == nullptr) return stage.reset(loop_.prior(), {.last_pose = last_pose_});
      blaming(*starter_, [&] { starter_->begin(stage, loop_.prior()); });
    });
    tracking_ = true;
    for (Frame& frame : frames) admit(std::move(frame));
  }

  void estimate(Frame& frame) {
    FrameResult result;
    timed([&] {
      result = loop_.run(frame);
      backends_.submit(loop_.estimate());
      if (starter_ != nullptr) blaming(*starter_, [&] { starter_->review(loop_.estimate(), result.status); });
    });
    backends_.work_if_alone();
    const Estimate& posterior = loop_.estimate();
    revisions_.add(result);
    cutter_.follow(posterior.state());
    cutter_.look_far_ahead(
        std::ranges::any_of(result.faults, [](const auto& one) { return one.ends_with(kOutvoted); }));
    for (const std::string& fault : result.faults) ++faults_[fault];
    for (const std::string& note : result.notes) {
      if (notes_.size() < kMostNotes && std::ranges::count(notes_, note) == 0) notes_.push_back(note);
    }

    last_pose_ = result.navigation.pose;
    tracking_ = result.status != Status::kLost;
    if (frame.end == gap_end_)
      Report(result, nullptr).doubt(Status::kLost, "it follows a gap that no motion model could bridge");
    result.T_map_odom = backends_.correction().apply(frame.end, *last_pose_) * last_pose_->inverse();
    result.placed = backends_.correction().placed;
    // Until the backends have heard of a new segment, their word is on the one before.
    if (!result.placed.value_or(false)) placing_segment_ = segment_;
    if (result.placed) result.placed = *result.placed && placing_segment_ == segment_ && result.status != Status::kLost;
    result.segment = segment_;
    result.milliseconds = std::exchange(milliseconds_, 0);
    loop_milliseconds_ += result.milliseconds;
    count_scans(frame);

    cutter_.complete_for_sinks(frame);
    for (Sink* sink : sinks_) blaming(*sink, [&] { sink->write(posterior, result); });
    if (listener_) listener_(result, posterior);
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
    outcome.correction = correction_;
    outcome.scans = scans_;
    outcome.loop_seconds = loop_milliseconds_ / 1000;
    outcome.backend_seconds = backends_.busy_seconds();
    outcome.notes = intake_.notes();
    for (const auto* more : {&notes_, &correction_.notes, &correction_.doubts}) {
      outcome.notes.insert(outcome.notes.end(), more->begin(), more->end());
    }
    outcome.faults = intake_.faults();
    outcome.faults.insert(cutter_.faults().begin(), cutter_.faults().end());
    outcome.faults.insert(faults_.begin(), faults_.end());
    outcome.rig = rig_;
    const State last = last_state();
    for (const Sensor& sensor : rig_.sensors) {
      if (last.layout().calibration(sensor.index, kTimeOffset)) outcome.offsets.push_back(sensor.index);
      if (last.layout().calibration(sensor.index, kMounting)) outcome.mountings.push_back(sensor.index);
    }
    return outcome;
  }

  Graph graph_;
  Listener listener_;
  ImuListener on_imu_;
  FrameCutter cutter_;
  FrameLoop loop_;
  Intake intake_;
  std::vector<Sink*> sinks_;
  BackendRunner backends_;
  Starter* starter_ = nullptr;
  Revisions revisions_;
  Correction correction_;  ///< These two are filled by finish().
  Rig rig_;
  std::vector<std::string> notes_;
  std::vector<ImuSample> samples_;  ///< For `on_imu_`, once the frames that they complete are done.
  std::map<std::string, std::size_t> faults_;

  std::vector<Frame> opening_;  ///< The first frames of the next segment, held for its warm-up.
  bool tracking_ = false;
  bool failed_ = false;
  bool finished_ = false;
  int segment_ = -1;
  int placing_segment_ = 0;
  std::optional<Stamp> last_end_;
  std::optional<Stamp> gap_end_;  ///< The end of the first frame after a gap.
  Stamp dropped_until_ = 0;
  std::optional<Pose> last_pose_;
  const Sensor* counted_lidar_ = nullptr;  ///< The first that reached the estimator.
  std::size_t scans_ = 0;
  double milliseconds_ = 0;
  double loop_milliseconds_ = 0;
};

Odometry::Odometry(Graph graph, const std::filesystem::path& output_folder, Listener listener, ImuListener on_imu)
    : implementation_(
          std::make_unique<Implementation>(std::move(graph), output_folder, std::move(listener), std::move(on_imu))) {}

Odometry::~Odometry() = default;

const Graph& Odometry::graph() const { return implementation_->graph(); }

bool Odometry::wants_colour() const { return implementation_->wants_colour(); }

void Odometry::push(Message message) { implementation_->push(std::move(message), false); }

void Odometry::push_mended(Message message) { implementation_->push(std::move(message), true); }

void Odometry::suggest(const Pose& T_map_imu) { implementation_->suggest(T_map_imu); }

void Odometry::stop_waiting_for_backends() { implementation_->stop_waiting_for_backends(); }

Outcome Odometry::finish() { return implementation_->finish(); }

}  // namespace plait
