#pragma once

#include <vector>

#include "plait/deskew.hpp"

namespace plait::mapping {

/// A return as it was measured, for whoever places it after the run.
struct RawReturn {
  Eigen::Vector3f position;  ///< In the LiDAR's frame.
  float time = 0;            ///< Its stamp less the frame's end, s.
  float intensity = 0;
};

/// Those of a frame's returns that deskew() would consider, in time order. The options' cone is not applied.
std::vector<RawReturn> raw_returns(const Frame& frame, const Sensor& lidar, const DeskewOptions& options);

}  // namespace plait::mapping
