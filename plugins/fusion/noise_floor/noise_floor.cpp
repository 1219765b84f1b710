#include "plait/plugin.hpp"
#include "plugins/fusion/common/iterated_policy.hpp"

namespace plait::noise_floor {

/// One joint solve, in which each measurement is first gated against its own noise floor with gate_by_noise_floor().
/// Gating before the sum keeps a LiDAR's false information from hiding the weak camera that should rescue it.
class NoiseFloor final : public fusion::JointPolicy {
 public:
  NoiseFloor()
      : JointPolicy({.noise_margin = 15, .settled_steps = 1, .settled_rotation = 4e-4, .settled_position = 4e-3}) {}
};

}  // namespace plait::noise_floor

PLAIT_PLUGIN(plait::noise_floor::NoiseFloor, "noise_floor",
             "A joint update that drops what each sensor knows only by its own noise.")
