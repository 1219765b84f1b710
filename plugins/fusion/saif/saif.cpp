#include "plait/plugin.hpp"
#include "plugins/fusion/common/iterated_policy.hpp"

namespace plait::saif {

/// SA-LIVO's subspace-aware information fusion (section VII): one joint solve, whose summed pose information is gated
/// direction by direction with gate_by_amplitude().
class Saif final : public fusion::JointPolicy {
 public:
  Saif() : JointPolicy({.sigma_min = 1, .inflation = 0.02}) {}
};

}  // namespace plait::saif

PLAIT_PLUGIN(plait::saif::Saif, "saif", "SA-LIVO's joint iterated update, gated by each direction's amplitude.")
