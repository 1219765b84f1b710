#include "plait/plugin.hpp"
#include "plugins/fusion/common/iterated_policy.hpp"

namespace plait::information_sum {

/// SA-LIVO's update without its gate: the paper's ablation "w/o sub.".
class InformationSum final : public fusion::JointPolicy {
 public:
  InformationSum() : JointPolicy({.inflation = 0.02}) {}
};

}  // namespace plait::information_sum

PLAIT_PLUGIN(plait::information_sum::InformationSum, "information_sum",
             "One joint iterated update of the summed information, with no gate.")
