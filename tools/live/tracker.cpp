#include "tools/live/tracker.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "plait/preparation.hpp"
#include "plugins/sources/ros_streams/ros_source.hpp"

namespace plait::live {
namespace {

constexpr std::size_t kQueueBytes = std::size_t{256} << 20;
constexpr double kTooLateToDecode = 0.4;  ///< Seconds.

}  // namespace

Tracker::Tracker(const run::Request& request, const Pipeline& pipeline, const Rig& rig, run::Results* results,
                 ros_topics::Outlet& outlet, const ros_topics::Broadcast::Options& body)
    : broadcast_(outlet, body), odometry_(pipeline, rig, live_options(results, body.T_imu_body)) {
  if (request.skip_rig_check) return;
  const Graph graph = pipeline.build(rig);
  guard_.emplace(rig, graph.sensors, graph.frames.max_time_offset);
}

LiveOptions Tracker::live_options(run::Results* results, const Pose& T_imu_body) {
  LiveOptions options;
  options.T_imu_body = T_imu_body;
  options.real_time = true;
  options.queue_bytes = kQueueBytes;
  if (results != nullptr) options.output_folder = results->path();
  options.on_state = [this](const BodyState& state) {
    broadcast_.send_state(state);
    clock_shift_ = state.clock_shift;
    last_state_ = Clock::now();
  };
  options.on_estimate = [this, results](const FrameResult& frame, const Estimate& posterior) {
    if (results != nullptr) results->add(frame);
    broadcast_.send_frame(frame, posterior, clock_shift_);
    last_frame_ = Clock::now();
    ++frames_;
    if (frame.status == Status::kLost) ++lost_frames_;
  };
  return options;
}

void Tracker::add(ros_streams::Stream stream, std::set<std::size_t> channels) {
  feeds_.emplace_back(std::move(stream), std::move(channels));
}

bool Tracker::has(const Sensor& sensor) const {
  return std::ranges::any_of(feeds_, [&](const Feed& feed) { return feed.stream.sensor().index == sensor.index; });
}

bool Tracker::reads(std::size_t channel) const {
  return std::ranges::any_of(feeds_, [&](const Feed& feed) { return feed.channels.contains(channel); });
}

void Tracker::decode(Feed& feed, const Parcel& parcel) {
  if (!feed.channels.contains(parcel.channel)) return;
  const std::scoped_lock lock(feed.mutex);
  std::deque<Message> messages;
  const double before = Preparation::seconds();
  ros_streams::naming(kGraph, feed.stream.sensor(), [&] { feed.stream.decode(parcel.packet(), messages); });
  preparation_seconds_ += Preparation::seconds() - before;
  for (const Message& message : messages) {
    odometry_.push(message);
    if (guard_) guard_->see(message);
  }
}

void Tracker::feed(const Parcel& parcel) {
  for (Feed& feed : feeds_) decode(feed, parcel);
}

void Tracker::feed_or_shed(const Parcel& parcel) {
  const bool is_late = seconds_since(parcel.received) > kTooLateToDecode;
  for (Feed& feed : feeds_) {
    const std::string& type = feed.stream.sensor().type;
    if (!is_late || (type != kLidar && type != kCamera)) {
      decode(feed, parcel);
    } else if (feed.channels.contains(parcel.channel)) {
      ++feed.shed;
    }
  }
}

void Tracker::take_imu_from(Inbox& inbox) {
  const auto imu = std::ranges::find(feeds_, kImu, [](const Feed& feed) { return feed.stream.sensor().type; });
  if (imu == feeds_.end()) return;
  std::vector<Feed*> sharing;
  for (Feed& feed : feeds_) {
    if (std::ranges::includes(imu->channels, feed.channels)) sharing.push_back(&feed);
  }
  diversion_ = {nullptr, [&inbox](void* /*nothing*/) { inbox.divert({}, {}); }};
  inbox.divert(imu->channels, [this, sharing](const Parcel& parcel) { express(sharing, parcel); });
}

void Tracker::express(const std::vector<Feed*>& feeds, const Parcel& parcel) {
  try {
    const Clock::time_point before = last_state_;
    for (Feed* feed : feeds) decode(*feed, parcel);
    if (const Clock::time_point after = last_state_; after != before) latency_.add(after - parcel.received);
  } catch (...) {
    const std::scoped_lock lock(failure_mutex_);
    if (!express_failure_) express_failure_ = std::current_exception();
  }
}

void Tracker::add_decoders_findings(std::vector<std::string>& notes, std::map<std::string, std::size_t>& faults) {
  for (Feed& feed : feeds_) {
    const std::scoped_lock lock(feed.mutex);
    const std::string& name = feed.stream.sensor().name;
    std::ranges::move(feed.stream.notes(), std::back_inserter(notes));
    if (feed.stream.damaged() > 0) faults[name + ": malformed message"] = feed.stream.damaged();
    if (feed.shed > 0) faults[name + ": shed to keep up"] += feed.shed;
  }
}

Health Tracker::health() {
  if (const std::scoped_lock lock(failure_mutex_); express_failure_) std::rethrow_exception(express_failure_);
  Health health = odometry_.health();
  add_decoders_findings(health.notes, health.faults);
  return health;
}

Outcome Tracker::finish(run::FirstFailure& failure) {
  diversion_.reset();
  failure.attempt([&] { odometry_.finish(); });
  Outcome outcome = odometry_.finish();
  add_decoders_findings(outcome.notes, outcome.faults);
  if (guard_) guard_->finish();
  const RigGuard::Verdict verdict = rig_verdict();
  outcome.notes.insert(outcome.notes.end(), verdict.notes.begin(), verdict.notes.end());
  if (!verdict.fault.empty()) {
    outcome.notes.push_back(outcome.correction.doubts.emplace_back(verdict.fault));
  }
  return outcome;
}

}  // namespace plait::live
