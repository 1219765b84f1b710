#pragma once

#include <filesystem>
#include <string>

#include "plait/rig.hpp"
#include "plait/yaml.hpp"

namespace plait {

/// Reads and checks a rig file, or the shipped rig of that name. Throws InputError.
Rig load_rig(const std::string& name_or_file);
/// The same from YAML that is already parsed. Masks are found from `folder`.
Rig read_rig(const Yaml& document, const std::filesystem::path& folder = {});

/// A list of three numbers.
Vec3 read_vector(const Yaml& value);
/// A 4×4 or 3×4 matrix, or a `translation` with a rotation. One that was rounded to a few decimals is made a rotation
/// again; anything further from one is refused.
Pose read_pose(const Yaml& value);
/// Nine numbers row by row, held to the same test.
Mat3 read_rotation(const Yaml& value);
/// These read a map with the keys that a rig file shares with Kalibr, and ignore its other keys.
ImuNoise read_noise(const Yaml& entry);
Camera::Calibration read_calibration(const Yaml& entry);

/// A rig file that loads as the same rig, to the last bit.
std::string rig_to_yaml(const Rig& rig);

}  // namespace plait
