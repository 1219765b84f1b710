#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "plait/source.hpp"
#include "plugins/sources/described_rig/frames.hpp"

namespace plait::sources {

/// As much of a rig as a recording's topics, TF and CameraInfo give.
struct DescribedRig {
  /// What the recording leaves open about a sensor.
  struct Gaps {
    std::string frame;        ///< The frame that its messages name.
    bool extrinsic = false;   ///< No TF joins that frame to the IMU's, and T_imu_sensor is the identity.
    bool intrinsics = false;  ///< A camera has no usable CameraInfo, and Sensor::camera is empty.
    bool repeat = false;      ///< An earlier sensor of its type has its frame: it is a copy, compressed or filtered.
    bool imu_frame = false;   ///< Its frame is the IMU's own, so T_imu_sensor is the identity with no TF to say so.
    bool second = false;      ///< It is the second camera of a pair, and names the first one's frame.
  };

  /// At most one IMU, and a sensor for every LiDAR and camera topic. They are named `imu`, `lidar`, `lidar2`,
  /// `camera`... With no IMU, the first LiDAR's frame stands for the IMU's.
  Rig rig;
  std::map<std::string, Gaps> gaps;          ///< By sensor name, for every sensor.
  std::map<std::string, std::string> depth;  ///< The topics of depth cameras, each with what it holds.
  std::vector<std::string> missing;          ///< Why the recording alone is not enough for a run, a clause each.
  std::vector<std::string> notes;            ///< The choices that were made, a sentence each.
};

/// Reads the first messages of an open source through select(), which must be called again afterwards.
DescribedRig describe_rig(Source& source);

/// A topic's first message, read in the same way. It has no fields if that fails.
Record first_record(Source& source, const Topic& topic);

/// The joints on those of `topics` that hold TF, likewise.
Frames read_frames(Source& source, const std::vector<Topic>& topics);

/// The rig, without the sensors that have gaps. Throws an InputError that names what is missing, if anything is.
Rig complete_rig(DescribedRig described, const std::filesystem::path& recording);

}  // namespace plait::sources
