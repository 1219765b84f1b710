// The life of a live run. It listens until it knows the rig and how to read each sensor, then tracks, and then saves.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "plait/live.hpp"
#include "plait/parallel.hpp"
#include "plait/rig_file.hpp"
#include "plugins/sources/ros_streams/ros_source.hpp"
#include "tools/live/body.hpp"
#include "tools/live/outputs.hpp"
#include "tools/live/readiness.hpp"
#include "tools/live/request.hpp"
#include "tools/live/watchdog.hpp"
#include "tools/run/summary.hpp"

namespace plait::live {
namespace {

using namespace std::chrono_literals;

constexpr auto kTick = 100ms;
// In seconds.
constexpr double kSettling = 1;         ///< With no new topic, before the graph is taken to be whole.
constexpr double kWaitForTheRest = 3;   ///< For topics that are there but silent, once the others would do.
constexpr double kBetweenAttempts = 1;  ///< At reading what was heard.
constexpr double kGiveUpAfter = 10;     ///< Of attempts that fail.
constexpr double kLongestCatchUp = 2;

class Session {
 public:
  Session(const Options& options, Network& network, const Host& host)
      : options_(with_plain_names(options)),
        host_(&host),
        request_(request_for(options_)),
        limit_(request_.threads > 0 ? request_.threads : thread_limit()),
        pipeline_(run::load_pipeline(request_)),
        outputs_(network, options_.ros_namespace),
        subscriptions_(network, *recent_, inbox_),
        watchdog_(host, outputs_, subscriptions_) {
    if (!request_.out.empty()) folder_.emplace(request_.out, request_.force);
    request_.rig.empty() ? check_outputs(pipeline_.outline()) : adopt(load_rig(request_.rig));
    initial_pose_ = subscriptions_.listen_to({options_.ros_namespace + "/initialpose", kInitialPoseType});
    if (folder_) finish_ = subscriptions_.listen_to({options_.ros_namespace + "/plait/finish", "std_msgs/msg/Empty"});
  }

  Result serve() {
    run::FirstFailure failure;
    failure.attempt([&] { listen(); });
    if (tracker_) return finish(failure);
    failure.rethrow();
    throw std::runtime_error("stopped before the first frame");
  }

 private:
  void check_outputs(const Outline& outline) const {
    const auto sink = std::ranges::find(outline.nodes, Role::kSink, &Outline::Entry::role);
    if (folder_ || sink == outline.nodes.end()) return;
    throw InputError(fmt::format("the node `{}` writes files, so name a folder for them with --out", sink->name));
  }

  void adopt(Rig rig) {
    basis_.rig = std::move(rig);
    basis_.outline = pipeline_.outline(&basis_.rig);
    check_outputs(basis_.outline);
    if (folder_) run::protect_files(request_, basis_, *folder_);
    sensors_.clear();
    for (const int index : pipeline_.build(basis_.rig).sensors) {
      const Sensor& sensor = *sensors_.emplace_back(&basis_.rig.sensors.at(static_cast<std::size_t>(index)));
      if (sensor.topic.empty()) throw InputError(fmt::format("give the sensor `{}` a `topic` in the rig", sensor.name));
    }
  }

  void listen() {
    for (Clock::time_point due = Clock::now(); !must_finish_ && !host_->must_stop();) {
      if (std::optional<Parcel> parcel = inbox_->take(due)) handle(std::move(*parcel));
      if (Clock::now() < due) continue;
      subscriptions_.update([this](const Endpoint& writer) { return is_wanted(writer); });
      recent_->prune();
      tracker_ ? keep_watch() : try_to_start();
      due = Clock::now() + kTick;
    }
    subscriptions_.clear();
    while (std::optional<Parcel> parcel = inbox_->take(Clock::now())) handle(std::move(*parcel));
  }

  bool is_wanted(const Endpoint& writer) const {
    const auto is_its = [&](const Sensor* sensor) { return ros_streams::is_same_topic(sensor->topic, writer.topic); };
    if (std::ranges::any_of(sensors_, is_its)) return true;
    if (tracker_) {
      const std::optional<std::size_t> channel = recent_->find(writer.topic);
      return channel && tracker_->reads(*channel);
    }
    const bool is_ours = writer.topic.starts_with(options_.ros_namespace + '/');
    if (writer.type.ends_with("/TFMessage")) return is_ours || writer.topic == "/tf" || writer.topic == "/tf_static";
    if (!is_ours || is_plaits_own(writer.topic)) return false;
    const std::string_view sensor_type = ros_messages::sensor_type_of(writer.type);
    // Another IMU topic may be the other half of the rig's.
    if (!request_.rig.empty()) return sensor_type == kImu && basis_.rig.has_imu();
    return !sensor_type.empty() || is_lasting(writer.topic, writer.type);
  }

  void handle(Parcel parcel) {
    if (parcel.channel == finish_) {
      must_finish_ = true;
    } else if (parcel.channel == initial_pose_) {
      take_initial_pose(parcel);
    } else if (tracker_ && tracker_->reads(parcel.channel)) {
      caught_up_ ? tracker_->feed_or_shed(parcel) : tracker_->feed(parcel);
    } else {
      recent_->add(std::move(parcel));
    }
  }

  void take_initial_pose(const Parcel& parcel) {
    try {
      T_map_base_ = initial_pose(parcel, options_.map_frame);
      const Vec3& place = T_map_base_->p;
      host_->tell(Host::kNote, fmt::format("The initial pose is at x = {:.2f} m, y = {:.2f} m.", place.x(), place.y()));
    } catch (const InputError& error) {
      watchdog_.tell(Host::kWarning, fmt::format("An initial pose is ignored: {}.", error.what()));
    }
  }

  void try_to_start() {
    if (const std::string missing = what_is_missing(sensors_, subscriptions_, *recent_); !missing.empty()) {
      ready_since_.reset();
      if (subscriptions_.settled_for() > kWaitForTheRest) watchdog_.tell(Host::kNote, "Waiting: " + missing + ".");
      return watchdog_.report_waiting(missing);
    }
    ready_since_ = ready_since_.value_or(Clock::now());
    const double ready_for = seconds_since(*ready_since_);
    if (ready_for < kWaitForTheRest && (subscriptions_.settled_for() < kSettling || !is_all_heard(sensors_, *recent_)))
      return;
    if (seconds_since(attempted_) < kBetweenAttempts) return;
    attempted_ = Clock::now();

    ros_streams::RosSource source(recent_, kGraph);
    std::vector<std::string> notes;
    try {
      if (request_.rig.empty()) {
        adopt(run::as_from_file(source.rig().value(), std::string("the rig of ") + kGraph));
        notes = source.notes();
      }
      source.select(basis_.rig, unread_sensors());
    } catch (const InputError& error) {
      // TF may yet come, and a damaged message pass.
      if (ready_for > kGiveUpAfter) throw;
      if (request_.rig.empty()) sensors_.clear();
      watchdog_.tell(Host::kWarning, fmt::format("Cannot start yet: {}.", error.what()));
      return watchdog_.report_waiting(error.what());
    }
    start(find_body(source, basis_.rig, options_, notes));
    for (const auto* more : {&basis_.outline.notes, &notes}) {
      for (const std::string& note : *more) watchdog_.tell(Host::kNote, note);
    }
    notes_ = std::move(notes);
  }

  /// Those that are heard, and have no stream yet.
  Selection unread_sensors() const {
    Selection selection;
    for (const Sensor* sensor : sensors_) {
      if (recent_->can_study(sensor->topic) && !(tracker_ && tracker_->has(*sensor)))
        selection.sensors.push_back(sensor->index);
    }
    selection.colour = tracker_ && tracker_->wants_colour();
    return selection;
  }

  /// Learns from what was heard of these sensors how to read them, and then reads it.
  void take_on(const Selection& selection) {
    ros_streams::RosSource source(recent_, kGraph);
    source.select(basis_.rig, selection);
    std::vector<bool> all(recent_->channels().size());
    for (ros_streams::Stream& stream : source.take_streams()) {
      std::vector<bool> own(all.size());
      stream.mark_channels(own);
      stream.mark_channels(all);
      std::set<std::size_t> channels;
      for (std::size_t channel = 0; channel < own.size(); ++channel) {
        if (own[channel]) channels.insert(channel);
      }
      watchdog_.tell(Host::kNote, fmt::format("Reading `{}` from {}.", stream.sensor().name, stream.sensor().topic));
      tracker_->add(std::move(stream), std::move(channels));
    }
    for (Parcel& parcel : recent_->extract(all)) {
      // The frames of a late sensor's first messages are gone, all but the last.
      if (!caught_up_ || Clock::now() - parcel.received < 2 * kTick) tracker_->feed(parcel);
    }
  }

  void start(const ros_topics::Broadcast::Options& body) {
    if (folder_) results_.emplace(request_, basis_, *folder_);
    tracker_ =
        std::make_unique<Tracker>(request_, pipeline_, basis_.rig, results_ ? &*results_ : nullptr, outputs_, body);
    if (results_) results_->begin();
    take_on(unread_sensors());
    // What came meanwhile is read in its order. Only then may the IMU overtake.
    for (const Clock::time_point began = Clock::now(); seconds_since(began) < kLongestCatchUp;) {
      std::optional<Parcel> parcel = inbox_->take(Clock::now());
      if (!parcel) break;
      handle(std::move(*parcel));
    }
    caught_up_ = true;
    tracker_->take_imu_from(*inbox_);
    host_->tell(Host::kNote, fmt::format("Publishing the pose of `{}` on {}.", body.frames.base,
                                         ros_topics::kOutputs[ros_topics::kOdometry].name_in(options_.ros_namespace)));
  }

  void keep_watch() {
    if (T_map_base_) tracker_->suggest(*std::exchange(T_map_base_, std::nullopt));
    const Selection late = unread_sensors();
    if (!late.sensors.empty() && seconds_since(attempted_) > kBetweenAttempts) {
      attempted_ = Clock::now();
      for (const int sensor : late.sensors) {
        try {
          take_on({{sensor}, 0, std::nullopt, late.colour});
        } catch (const InputError& error) {
          watchdog_.tell(Host::kWarning, fmt::format("Going on without a sensor: {}.", error.what()));
        }
      }
    }
    watchdog_.report(*tracker_, sensors_, refused());
  }

  std::map<std::string, std::size_t> refused() const {
    std::map<std::string, std::size_t> faults;
    for (const auto& [channel, count] : inbox_->refused()) {
      faults[recent_->channels()[channel].topic + ": dropped because too many messages were waiting"] = count;
    }
    return faults;
  }

  Result finish(run::FirstFailure& failure) {
    subscriptions_.clear();
    Outcome outcome = tracker_->finish(failure);
    if (tracker_->frames() == 0) failure.rethrow();
    outcome.faults.merge(refused());
    for (const Sensor* sensor : sensors_) {
      if (!tracker_->has(*sensor))
        outcome.notes.push_back(sensor->name + ": no usable message arrived on " + sensor->topic + ".");
    }
    if (const Latency& latency = tracker_->latency(); latency.count() > 0) {
      outcome.notes.push_back(
          fmt::format("From an IMU message to its pose: {:.2f} ms, and {:.2f} ms at the 99th percentile.",
                      latency.quantile_ms(0.5), latency.quantile_ms(0.99)));
    }
    if (results_) return save(outcome, failure);

    failure.rethrow();
    run::Summary summary;
    summary.notes = outcome.notes;
    summary.faults = outcome.faults;
    summary.lost_frames = tracker_->lost_frames();
    summary.doubted = !outcome.correction.doubts.empty();
    return {fmt::format("{}{} frames, {} lost; loops closed: {}\n", run::describe_findings(summary), tracker_->frames(),
                        summary.lost_frames, outcome.correction.loops.size()),
            !run::lost_track(summary)};
  }

  Result save(const Outcome& outcome, run::FirstFailure& failure) {
    results_->close(outcome, failure);
    run::Summary summary = results_->summarise(outcome, notes_, tracker_->preparation_seconds());
    results_->write_summary(summary, outcome, "", failure);
    results_->hand_over(summary, failure);
    return {fmt::format("{}Results are in {}\n", run::describe(summary), summary.folder.string()),
            !run::lost_track(summary)};
  }

  Options options_;
  const Host* host_;
  run::Request request_;
  ThreadLimit limit_;
  Pipeline pipeline_;
  std::optional<run::Folder> folder_;
  run::Basis basis_;
  std::vector<const Sensor*> sensors_;  ///< Those in use. Empty until the rig is known.
  std::vector<std::string> notes_;      ///< On the rig and the frames.

  Outputs outputs_;
  std::shared_ptr<Inbox> inbox_ = std::make_shared<Inbox>();
  std::shared_ptr<Recent> recent_ = std::make_shared<Recent>();
  Subscriptions subscriptions_;
  Watchdog watchdog_;
  std::size_t initial_pose_ = 0;  ///< These two are channels.
  std::optional<std::size_t> finish_;

  std::optional<Clock::time_point> ready_since_;
  Clock::time_point attempted_;
  std::optional<Pose> T_map_base_;  ///< The user's guess, until the tracker has it.
  bool caught_up_ = false;
  bool must_finish_ = false;
  std::optional<run::Results> results_;
  std::unique_ptr<Tracker> tracker_;
};

}  // namespace

Result serve(const Options& options, Network& network, const Host& host) {
  try {
    const Result result = Session(options, network, host).serve();
    return {printable(result.summary), result.trusted};
  } catch (const InputError& error) {
    throw InputError(printable(error.what()));
  }
}

}  // namespace plait::live
