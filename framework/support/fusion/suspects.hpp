#pragma once

#include "plait/estimate.hpp"

/// Each function gives a frame's prior as it would be if one thing had gone wrong.
namespace plait::fusion {

/// Whether the filter estimates that aspect of a sensor.
bool estimates(const Belief& prior, const Sensor& sensor, std::string_view aspect);

/// The sensor's clock has stepped by `step`, give or take `sigma`.
Belief after_clock_step(Belief prior, const Sensor& sensor, double step, double sigma);
/// The sensor has been knocked.
Belief after_knock(Belief prior, const Sensor& sensor);
/// The IMU has missed a jolt, or made one up. If that happens `again`, its biases may have jumped too.
Belief after_jolt(const Estimate& prior, bool again);

}  // namespace plait::fusion
