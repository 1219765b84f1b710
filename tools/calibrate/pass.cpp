#include "tools/calibrate/pass.hpp"

#include <algorithm>
#include <cmath>
#include <future>

#include "plait/error.hpp"
#include "plait/installation.hpp"
#include "plait/odometry.hpp"
#include "plait/parallel.hpp"

namespace plait::calibrate {
namespace {

/// A pass that starts in motion, from values that are wrong on purpose, doubts itself for up to this long, s.
constexpr double kSettling = 3;

/// Reads the unknowns out of each frame's belief.
class Recorder {
 public:
  Recorder(const Unknowns& unknowns, const Rig& start) : unknowns_(&unknowns) {
    pass_.start = start;
    pass_.start_sigma.resize(unknowns.size());
    for (int i = 0; i < unknowns.size(); ++i)
      pass_.start_sigma[i] = unknowns[i].sigma_in(start).value_or(unknowns[i].prior);
    pass_.change = VecX::Zero(unknowns.size());
    pass_.covariance = pass_.start_sigma.cwiseAbs2().asDiagonal();
  }

  void see(const FrameResult& result, const Estimate& posterior) {
    ++pass_.frames;
    if (pass_.frames == 1) began_ = result.stamp;
    const bool settling = result.status == Status::kDegraded && to_seconds(result.stamp - began_) < kSettling;
    pass_.good_frames += result.status == Status::kGood || settling ? 1 : 0;
    if (result.status == Status::kLost) {
      ++pass_.lost_frames;
      return;
    }
    const Frame& frame = posterior.frame();
    for (Stamp stamp = frame.begin + Track::kStep / 2; stamp < frame.end; stamp += Track::kStep)
      pass_.track.add(stamp, posterior.moment(stamp).pose, result.segment);
    read(posterior.belief());
    pass_.history.push_back({result.stamp, pass_.change, pass_.covariance.diagonal().cwiseMax(0).cwiseSqrt()});
  }

  Pass take() { return std::move(pass_); }

 private:
  void read(const Belief& belief) {
    const State& state = belief.mean();
    std::vector<std::pair<int, Eigen::Index>> entries;
    for (int i = 0; i < unknowns_->size(); ++i) {
      const Unknown& one = (*unknowns_)[i];
      const Traits& traits = traits_of(one.kind);
      const std::optional<BlockId> block = state.layout().calibration(one.sensor, traits.aspect);
      const int place = traits.first + one.axis;
      // A LiDAR that is played alone is its own reference, and then its blocks are exact.
      if (!block || state.layout().spec(*block).prior_sigma[place] == 0) continue;
      pass_.change[i] = one.per_block * state.block(*block)[place];
      pass_.start_sigma[i] = one.per_block * state.layout().spec(*block).prior_sigma[place];
      entries.emplace_back(i, state.offset(*block) + place);
    }
    for (const auto& [i, row] : entries) {
      for (const auto& [k, column] : entries)
        pass_.covariance(i, k) =
            (*unknowns_)[i].per_block * (*unknowns_)[k].per_block * belief.covariance()(row, column);
    }
  }

  const Unknowns* unknowns_;
  Pass pass_;
  Stamp began_ = 0;
};

}  // namespace

std::optional<Track::Sample> Track::at(Stamp stamp) const {
  const auto after = std::ranges::lower_bound(samples_, stamp, {}, &Sample::stamp);
  if (after == samples_.begin() || after == samples_.end()) return std::nullopt;
  const Sample& before = after[-1];
  if (before.piece != after->piece || after->stamp - before.stamp > 3 * kStep) return std::nullopt;
  const double fraction = to_seconds(stamp - before.stamp) / to_seconds(after->stamp - before.stamp);
  return Sample{{stamp, interpolate(before.pose, after->pose, fraction)}, before.piece};
}

std::optional<Pose> Track::between(Stamp from, Stamp to) const {
  const std::optional<Sample> first = at(from);
  const std::optional<Sample> second = at(to);
  if (!first || !second || first->piece != second->piece) return std::nullopt;
  return first->pose.inverse() * second->pose;
}

double Track::turning() const {
  constexpr std::size_t kStride = 20;
  Vec3 sum = Vec3::Zero();
  double squares = 0;
  double count = 0;
  for (std::size_t i = 0; i < samples_.size(); i += kStride) {
    const std::optional<Pose> motion = between(samples_[i].stamp, samples_[i].stamp + Stamp{kStride} * kStep);
    if (!motion) continue;
    const Vec3 rate = log_so3(motion->R) / to_seconds(kStride * kStep);
    sum += rate;
    squares += rate.squaredNorm();
    ++count;
  }
  return count == 0 ? 0 : std::sqrt(std::max(squares / count - (sum / count).squaredNorm(), 0.0));
}

Graph Player::graph_for(const Take& take) const {
  Rig rig = take.rig;
  for (Sensor& sensor : rig.sensors) {
    if (!take.sensors.contains(sensor.index)) sensor.type = "idle";  // No node claims it, and it keeps its index.
  }
  Pipeline pipeline = *pipeline_;
  if (take.rough) pipeline.with(data_folder() / "configs/calibrate/rough.yaml");
  return pipeline.build(std::move(rig));
}

Pass Player::play(const Take& take, Graph graph) const {
  Recorder recorder(*unknowns_, take.rig);
  Odometry odometry(std::move(graph), {},
                    [&](const FrameResult& result, const Estimate& posterior) { recorder.see(result, posterior); });
  for (const Message& message : footage_->messages) {
    heed_interrupt();
    const Stamp time = message.stamp() - from_seconds(take.rig.sensors[message.sensor].time_offset);
    if (!take.sensors.contains(message.sensor) || time < take.from || time > take.to) continue;
    odometry.push(message);
  }
  try {
    odometry.finish();
  } catch (const InputError&) {
    // A stretch may fall into a gap of the recording. It then has no frames, and counts as not tracked.
    if (take.from == Take().from) throw;
  }
  return recorder.take();
}

std::vector<Pass> Player::play(const std::vector<Take>& takes) const {
  const auto width = static_cast<std::size_t>(thread_limit());
  std::vector<Pass> passes;
  while (passes.size() < takes.size()) {
    std::vector<std::future<Pass>> running;
    for (std::size_t i = passes.size(); i < std::min(takes.size(), passes.size() + width); ++i) {
      const auto work = [this, &take = takes[i]](Graph graph) { return play(take, std::move(graph)); };
      running.push_back(std::async(std::launch::async, work, graph_for(takes[i])));
    }
    for (std::future<Pass>& one : running) passes.push_back(one.get());
  }
  return passes;
}

}  // namespace plait::calibrate
