#include "plait/frame.hpp"

#include <algorithm>

#include "plait/declaration.hpp"

namespace plait {

std::span<const ImuSample> Frame::own_imu() const {
  return {std::ranges::upper_bound(imu, begin, {}, &ImuSample::stamp),
          std::ranges::upper_bound(imu, end, {}, &ImuSample::stamp)};
}

void FrameRules::declare(Declaration& declaration) {
  declaration
      .parameter("end_at", end_at,
                 "Frames end at the first camera's images, which recuts the scans, or at the first LiDAR's scans. "
                 "While that sensor is missing or silent, the other one takes over.")
      .one_of({"camera", "lidar"});
  declaration.parameter("min_image_period", min_image_period, "An image this soon after the last one used is skipped.")
      .in("s")
      .between(0, 10);
  declaration.parameter("max_period", max_period, "With no image or scan for this long, a frame ends anyway.")
      .in("s")
      .between(0.01, 2);
  declaration
      .parameter("max_time_offset", max_time_offset,
                 "How far the IMU must reach past the end of a frame. Above 0.08, a run also adopts a larger offset "
                 "that the rig check finds.")
      .in("s")
      .between(0, 1);
  declaration.parameter("max_wait", max_wait, "How long a frame waits for a sensor that lags behind the others.")
      .in("s")
      .between(0.05, 10);
  declaration.parameter("max_imu_wait", max_imu_wait, "How long a frame waits for the IMU before it counts as silent.")
      .in("s")
      .between(0.05, 14);
  declaration
      .parameter("warm_up", warm_up,
                 "The starter gets this much of a segment to rehearse on, before it is estimated for good.")
      .in("s")
      .between(0, 10);
  declaration.parameter("backend_lag", backend_lag, "A backend's result takes effect this long after its keyframe.")
      .in("frames")
      .between(1, 1000);
}

}  // namespace plait
