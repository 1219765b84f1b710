#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plait/fusion.hpp"
#include "plait/graph.hpp"
#include "plait/motion_model.hpp"

namespace plait {

/// Takes a graph's nodes through one frame after another, and owns the belief in between.
class FrameLoop {
 public:
  /// Starts the nodes. `graph` outlives the loop.
  FrameLoop(const Graph& graph, const std::filesystem::path& output_folder);

  /// Starts a segment at the end of the first of `frames`, and warms up on all of them. They are then to be passed to
  /// estimate() as usual.
  void start_segment(std::span<const Frame> frames, const std::optional<Pose>& last_pose);
  /// The posterior refers to `frame`.
  Estimate estimate(const Frame& frame, FrameResult& result);

  const Belief& belief() const { return belief_; }
  bool wants_colour() const { return requests_.colour; }

 private:
  std::shared_ptr<const StateLayout> start_nodes(const std::filesystem::path& output_folder);
  void restart(std::span<const Frame> frames, const MotionModel::Hints& hints);
  std::optional<Navigation> best_guess(std::span<const Frame> frames);
  Navigation rehearse(std::span<const Frame> frames);
  Navigation hindsight(std::span<const Frame> frames) const;
  void report(const Update& update, FrameResult& result);
  void report_blocks(Report& report) const;
  template <class Call>
  void visit(Node& node, Call&& call);
  template <class Call>
  void visit_all(Call&& call);

  const Graph* graph_;
  Setup::Requests requests_;
  Belief belief_;
  Belief last_good_;  ///< A new segment takes its calibration from here.
  MotionModel* motion_ = nullptr;
  FusionPolicy* policy_ = nullptr;
  std::vector<Node*> estimators_;  ///< All nodes but backends and sinks.
  bool at_start_ = true;
  bool warming_up_ = false;
  Mat6 pose_information_ = Mat6::Zero();  ///< Of the last frame.
  std::map<const Node*, double> milliseconds_;
  std::shared_ptr<const std::vector<std::string>> names_;
};

}  // namespace plait
