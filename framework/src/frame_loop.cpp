#include "frame_loop.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "blame.hpp"
#include "mapping_pose.hpp"
#include "stopwatch.hpp"

namespace plait {
namespace {

/// The warm-up is repeated until velocity and gravity at the start change by less than these, in m/s and m/s².
constexpr double kSettledVelocity = 0.05;
constexpr double kSettledGravity = 0.15;
constexpr int kMostRehearsals = 5;
constexpr std::size_t kTrialFrames = 4;
/// A later guess wins only if it ends well and the determinant of its information is this much larger, as a logarithm.
constexpr double kClearlyBetter = 2;

}  // namespace

FrameLoop::FrameLoop(const Graph& graph, const std::filesystem::path& output_folder)
    : graph_(&graph), belief_(start_nodes(output_folder)), last_good_(belief_) {
  for (const auto& node : graph.nodes) {
    if (node->role() == Role::kMotion) motion_ = static_cast<MotionModel*>(node.get());
    if (node->role() == Role::kFusion) policy_ = static_cast<FusionPolicy*>(node.get());
    if (node->role() != Role::kBackend && node->role() != Role::kSink) estimators_.push_back(node.get());
  }
  if (motion_ == nullptr || policy_ == nullptr) throw InputError("a pipeline needs a motion model and a fusion policy");
}

std::shared_ptr<const StateLayout> FrameLoop::start_nodes(const std::filesystem::path& output_folder) {
  for (const auto& node : graph_->nodes) {
    Setup setup(*graph_->rig, node->identity().node, output_folder, requests_);
    blaming(*node, [&] { node->start(setup); });
  }
  return std::make_shared<const StateLayout>(requests_.layout);
}

template <class Call>
void FrameLoop::visit(Node& node, Call&& call) {
  const Stopwatch stopwatch(milliseconds_[&node]);
  blaming(node, call);
}

template <class Call>
void FrameLoop::visit_all(Call&& call) {
  for (Node* node : estimators_) visit(*node, [&] { call(*node); });
}

Estimate FrameLoop::estimate(const Frame& frame, FrameResult& result) {
  for (auto& [node, time] : milliseconds_) time = 0;
  if (!std::exchange(at_start_, false)) visit(*motion_, [&] { motion_->propagate(belief_, frame); });

  Estimate estimate(*graph_->rig, frame, belief_);
  Prior prior(estimate);
  visit_all([&](Node& node) { node.prepare(prior); });

  Update update(estimate, prior.held());
  visit(*policy_, [&] { policy_->fuse(update); });
  visit_all([&](Node& node) { node.project(update.state()); });

  visit_all([&](Node& node) { node.commit(estimate); });
  belief_ = estimate.belief();
  pose_information_ = update.pose_information();
  report(update, result);
  if (result.status == Status::kGood && !warming_up_) last_good_ = belief_;
  return estimate;
}

void FrameLoop::start_segment(std::span<const Frame> frames, const std::optional<Pose>& last_pose) {
  warming_up_ = true;
  MotionModel::Hints hints{best_guess(frames), last_pose};
  restart(frames, hints);
  for (int rehearsal = 0; rehearsal < kMostRehearsals && frames.size() > 1; ++rehearsal) {
    const Navigation guess = belief_.mean().navigation();
    hints.hindsight = rehearse(frames);
    restart(frames, hints);
    if ((hints.hindsight->velocity - guess.velocity).norm() < kSettledVelocity &&
        (hints.hindsight->gravity - guess.gravity).norm() < kSettledGravity) {
      break;
    }
  }
  warming_up_ = false;
}

void FrameLoop::restart(std::span<const Frame> frames, const MotionModel::Hints& hints) {
  belief_ = last_good_;
  visit_all([](Node& node) { node.restart(); });
  visit(*motion_, [&] { motion_->initialise(belief_, frames, hints); });
  at_start_ = true;

  // The first scan becomes the map, so the world inherits the error of that LiDAR's time offset and mounting.
  if (const auto lidar = mapping_pose(Estimate(*graph_->rig, frames.front(), belief_))) belief_.anchor(*lidar);
}

std::optional<Navigation> FrameLoop::best_guess(std::span<const Frame> frames) {
  if (motion_->guesses() < 2 || frames.size() < kTrialFrames) return std::nullopt;
  Navigation best;
  double most = 0;
  bool good = false;
  for (int guess = 0; guess < motion_->guesses() && (guess < 2 || !good); ++guess) {
    restart(frames, {std::nullopt, std::nullopt, guess});
    FrameResult last;
    double evidence = 0;
    for (const Frame& frame : frames.first(kTrialFrames)) {
      estimate(frame, last = {});
      evidence += spectrum_of(pose_information_).values.array().max(0).log1p().sum() / (kTrialFrames - 1);
    }
    if (guess > 0 && (last.status != Status::kGood || evidence < most + kClearlyBetter)) continue;
    best = hindsight(frames.first(kTrialFrames));
    most = evidence;
    good = last.status == Status::kGood;
  }
  return best;
}

Navigation FrameLoop::rehearse(std::span<const Frame> frames) {
  for (const Frame& frame : frames) {
    FrameResult unused;
    estimate(frame, unused);
  }
  return hindsight(frames);
}

/// Carries the state from the last of the frames back to the first, with the IMU alone.
Navigation FrameLoop::hindsight(std::span<const Frame> frames) const {
  Navigation navigation = belief_.mean().navigation();
  for (std::size_t i = frames.size() - 1; i > 0; --i) {
    const ImuTrack track(frames[i].imu, navigation);
    navigation = track.advance(navigation, track.between(frames[i].end, frames[i].begin));
  }
  return navigation;
}

void FrameLoop::report(const Update& update, FrameResult& result) {
  result.stamp = update.estimate().frame().end;
  result.navigation = belief_.mean().navigation();
  result.covariance = belief_.covariance().topLeftCorner<kNavigationSize, kNavigationSize>();
  result.iterations = update.steps();
  result.names = names_;

  std::vector<std::string> new_names;
  Report report(result, names_ ? nullptr : &new_names);
  for (const Node* node : estimators_) milliseconds_[policy_] -= update.milliseconds_in(*node);
  report.begin_node("ms");
  for (const Node* node : estimators_) {
    report.add(node->identity().node, milliseconds_[node] + update.milliseconds_in(*node));
  }
  for (const auto& node : graph_->nodes) {
    report.begin_node(node->identity().node);
    blaming(*node, [&] { node->report(report); });
  }
  report.begin_node({});
  report_blocks(report);

  if (!names_) result.names = names_ = std::make_shared<const std::vector<std::string>>(std::move(new_names));
  if (result.values.size() != names_->size()) throw PluginError("a node left out a value that it reported before");
}

void FrameLoop::report_blocks(Report& report) const {
  const StateLayout& layout = belief_.mean().layout();
  for (const BlockId id : layout.extra_blocks()) {
    for (Eigen::Index i = 0; i < layout.size(id); ++i) {
      const std::string name = layout.spec(id).name + (layout.size(id) > 1 ? "_" + std::to_string(i) : "");
      const Eigen::Index place = layout.offset(id) + i;
      report.add(name, belief_.mean().block(id)[i]);
      report.add(name + "_sigma", std::sqrt(std::max(belief_.covariance()(place, place), 0.0)));
    }
  }
}

}  // namespace plait
