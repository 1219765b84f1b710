#include "plait/live_odometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <utility>

#include "plait/error.hpp"
#include "predictor.hpp"
#include "reception.hpp"

namespace plait {
namespace {

/// Says why a message cannot be its sensor's, or nothing.
struct Misfit {
  const Sensor& sensor;

  std::string operator()(const ImuSample& /*sample*/) const { return sensor.type == kImu ? "" : "an IMU sample"; }
  std::string operator()(const std::shared_ptr<const Scan>& scan) const {
    if (!scan || sensor.type != kLidar) return scan ? "a scan" : "a null scan";
    const auto is_finite = [](const LidarPoint& point) { return point.position.allFinite(); };
    if (!std::ranges::all_of(scan->points, is_finite)) return "a scan with points that are not finite; leave them out";
    const bool in_order = std::ranges::is_sorted(scan->points, {}, &LidarPoint::offset);
    return in_order ? "" : "a scan that is not in time order; call sort_by_time()";
  }
  std::string operator()(const std::shared_ptr<const Image>& image) const {
    if (!image || !sensor.camera) return image ? "an image" : "a null image";
    const int width = sensor.camera->width();
    const int height = sensor.camera->height();
    const std::size_t pixels = static_cast<std::size_t>(width) * height;
    const bool filled = image->grey.size() == pixels && (image->rgb.empty() || image->rgb.size() == 3 * pixels);
    if (image->width == width && image->height == height && filled) return "";
    return fmt::format("an image of {}x{} in {} bytes, as it is {}x{}", image->width, image->height, image->grey.size(),
                       width, height);
  }
  std::string operator()(const std::shared_ptr<const Record>& record) const {
    if (!record) return "a null record";
    return sensor.type == kImu || sensor.type == kLidar || sensor.type == kCamera ? "a record" : "";
  }
};

void check_fit(const Message& message, const Rig& rig) {
  if (message.sensor < 0 || message.sensor >= std::ssize(rig.sensors)) {
    throw InputError(fmt::format("the rig has no sensor {}; a message carries its Sensor::index", message.sensor));
  }
  const Sensor& sensor = rig.sensors[static_cast<std::size_t>(message.sensor)];
  const std::string misfit = std::visit(Misfit{sensor}, message.data);
  if (!misfit.empty()) throw InputError(fmt::format("the {} `{}` cannot take {}", sensor.type, sensor.name, misfit));
}

}  // namespace

/// Messages pass the reception on the threads that push them, and then a queue to the estimator's thread.
class LiveOdometry::Worker {
 public:
  Worker(const Pipeline& pipeline, const Rig& rig, LiveOptions options)
      : options_(std::move(options)),
        queue_(options_.queue_bytes, options_.real_time ? Overflow::kDropOldest : options_.overflow,
               options_.real_time ? std::optional(Shedding()) : std::nullopt),
        predictor_(options_.T_imu_body),
        odometry_(
            pipeline.build(rig), options_.output_folder,
            [this](const FrameResult& frame, const Estimate& posterior) { take(frame, posterior); },
            [this](const ImuSample& sample) {
              renew_forecast();
              if (!options_.real_time) predict(sample);
            }),
        reception_(odometry_.graph()),
        outcome_(std::async(std::launch::async, &Worker::work, this)) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    abandoned_ = true;
    queue_.close();
    outcome_.wait();
  }

  void push(Message message) {
    check_fit(message, rig());
    if (!receive([&] { return reception_.take(std::move(message)); })) return;
    outcome();
    throw std::logic_error("push() was called after finish()");
  }

  void suggest(const Pose& T_map_body) {
    const std::scoped_lock lock(news_mutex_);
    suggestion_ = T_map_body * options_.T_imu_body.inverse();
  }

  Health health() const {
    if (outcome_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) outcome();
    return reception_health();
  }

  Health reception_health() const {
    const std::scoped_lock lock(reception_mutex_);
    Health health = reception_.health();
    const char* const fault = options_.real_time ? ": shed to keep up" : ": dropped by the full queue";
    for (const auto& [sensor, count] : queue_.dropped()) {
      health.faults[rig().sensors[static_cast<std::size_t>(sensor)].name + fault] = count;
    }
    return health;
  }

  bool wants_colour() const { return odometry_.wants_colour(); }

  Outcome finish() {
    receive([&] {
      ended_ = true;
      return reception_.flush();
    });
    queue_.close();
    Outcome whole = std::exchange(finished_, true) ? odometry_.finish() : outcome();
    const Health received = reception_health();
    whole.notes.insert(whole.notes.begin(), received.notes.begin(), received.notes.end());
    whole.faults.insert(received.faults.begin(), received.faults.end());
    return whole;
  }

 private:
  const Rig& rig() const { return *odometry_.graph().rig; }
  Outcome outcome() const { return std::shared_future<Outcome>(outcome_).get(); }

  /// Passes on the messages that `mend` returns, unless the odometry has ended. Returns whether it has.
  template <class Mend>
  bool receive(const Mend& mend) {
    const std::scoped_lock lock(reception_mutex_);
    if (ended_) return true;
    try {
      std::vector<Message> messages = mend();
      if (options_.real_time) clock_shift_ = reception_.clock_shift();
      for (Message& message : messages) {
        const auto* sample = std::get_if<ImuSample>(&message.data);
        if (sample != nullptr && options_.real_time) predict(*sample);
        // The estimator is woken last, so that it cannot take the processor from the prediction.
        if (!queue_.push(std::move(message))) return ended_ = true;
      }
    } catch (...) {
      const std::scoped_lock news_lock(news_mutex_);
      refusal_ = std::current_exception();
      queue_.close();
      ended_ = true;
    }
    return ended_;
  }

  void take(const FrameResult& frame, const Estimate& posterior) {
    has_frame_ = true;
    if (options_.on_state) latest_.emplace(frame, posterior.state());
    if (options_.on_frame) options_.on_frame(frame);
    if (options_.on_state && !posterior.trajectory().is_measured()) {
      publish(body_state(frame, posterior, options_.T_imu_body));
    }
    if (options_.on_estimate) options_.on_estimate(frame, posterior);
  }

  /// Once the frames that one message completes are all done. The first of a warm-up's would be a second old.
  void renew_forecast() {
    if (latest_) predictor_.start_from(latest_->first, latest_->second, odometry_.graph());
    latest_.reset();
  }

  void predict(const ImuSample& sample) {
    if (!options_.on_state) return;
    if (const std::optional<BodyState> state = predictor_.add(sample, odometry_.graph())) publish(*state);
  }

  void publish(BodyState state) {
    const std::scoped_lock lock(state_mutex_);
    if (published_ && state.stamp <= *published_) return;
    published_ = state.stamp;
    state.clock_shift = clock_shift_;
    options_.on_state(state);
  }

  /// Takes what the other threads have left for the estimator's.
  template <class News>
  News collect(News& news) {
    const std::scoped_lock lock(news_mutex_);
    return std::exchange(news, {});
  }

  Outcome work() {
    try {
      if (options_.real_time) odometry_.stop_waiting_for_backends();
      for (std::optional<Message> message; (message = queue_.pop()) && !abandoned_;) {
        if (const auto T_map_imu = has_frame_ ? collect(suggestion_) : std::nullopt) odometry_.suggest(*T_map_imu);
        odometry_.push_mended(std::move(*message));
        renew_forecast();
      }
      if (const std::exception_ptr refusal = collect(refusal_)) std::rethrow_exception(refusal);
    } catch (...) {
      queue_.close();
      try {
        odometry_.finish();
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first failure is the cause.
      }
      throw;
    }
    return abandoned_ ? Outcome() : odometry_.finish();
  }

  bool finished_ = false;
  LiveOptions options_;
  MessageQueue queue_;
  Predictor predictor_;
  Odometry odometry_;
  bool has_frame_ = false;
  std::optional<std::pair<FrameResult, State>> latest_;  ///< A frame that the predictor does not have yet.

  mutable std::mutex reception_mutex_;
  Reception reception_;
  bool ended_ = false;
  std::atomic<Stamp> clock_shift_ = 0;

  std::mutex state_mutex_;
  std::optional<Stamp> published_;

  std::mutex news_mutex_;
  std::optional<Pose> suggestion_;
  std::exception_ptr refusal_;

  std::atomic<bool> abandoned_ = false;
  std::shared_future<Outcome> outcome_;  ///< Last, because its thread uses all the rest.
};

LiveOdometry::LiveOdometry(const Pipeline& pipeline, const Rig& rig, LiveOptions options)
    : worker_(std::make_unique<Worker>(pipeline, rig, std::move(options))) {}

LiveOdometry::~LiveOdometry() = default;

void LiveOdometry::push(Message message) { worker_->push(std::move(message)); }

void LiveOdometry::suggest(const Pose& T_map_body) { worker_->suggest(T_map_body); }

Health LiveOdometry::health() const { return worker_->health(); }

bool LiveOdometry::wants_colour() const { return worker_->wants_colour(); }

Outcome LiveOdometry::finish() { return worker_->finish(); }

}  // namespace plait
