#pragma once

#include <string>
#include <vector>

#include "plait/partial_rig.hpp"
#include "plait/source.hpp"
#include "plait/yaml.hpp"
#include "tools/rig_import/draft.hpp"

namespace plait::rig_import {

/// Gathers a rig from calibration files, rigs and at most one recording. A later file overrides an earlier one, and the
/// recording fills in what they leave open. Throws InputError.
Draft import_rig(const std::vector<std::string>& inputs);

/// A whole rig, with one comment for all its parts.
Draft draft_of(const Rig& rig, const std::string& origin);
Draft draft_of(const PartialRig& partial, const std::string& origin);

/// Each of these returns nothing for a document of another kind. `file` is its name, for the comments.
std::optional<Draft> read_kalibr(const Yaml& document, const std::string& file);
/// Kalibr's, or a file of FAST-LIO, FAST-LIVO2, Point-LIO, LIO-SAM or GLIM.
std::optional<Draft> read_calibration_file(const Yaml& document, const std::string& file);

/// Gives the draft's sensors their topics in the recording, and adds its sensors of each type that the draft lacks.
void fill_from_recording(Draft& draft, Source& source);

}  // namespace plait::rig_import
