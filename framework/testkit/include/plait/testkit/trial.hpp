#pragma once

#include <span>
#include <string>
#include <vector>

#include "plait/odometry.hpp"
#include "plait/pipeline.hpp"
#include "plait/testkit/simulation.hpp"

namespace plait::testkit {

/// How a pipeline did on a simulation.
struct Trial {
  std::vector<FrameResult> frames;
  Outcome outcome;

  double error = 0;           ///< Position RMSE after the backends' correction and a rigid alignment, m.
  double odometry_error = 0;  ///< The same with no correction.
  double coverage = 0;        ///< The share of the simulation's time from the first frame to the last.
  double tilt = 0;            ///< How far the estimate's z axis is from the vertical, on average, rad.
  int degraded = 0;           ///< Frames.
  int lost = 0;
  /// Means over the frames after the first second, each divided by its degrees of freedom. The pose is taken relative
  /// to the first frame, and the velocity along the IMU's axes.
  double pose_nees = 0;
  double velocity_nees = 0;
};

/// Runs a pipeline in this process, with no output folder.
Trial run_trial(const Pipeline& pipeline, const Simulation& simulation);

/// All of a simulation's messages, to be run more than once, or to be changed first.
std::vector<Message> record(const Simulation& simulation);
Trial run_trial(const Pipeline& pipeline, const Simulation& simulation, std::span<const Message> messages);

/// The figures on one line.
std::string describe(const Trial& trial);

}  // namespace plait::testkit
