#include "plait/plugin.hpp"
#include "plugins/fusion/common/iterated_policy.hpp"

namespace plait::sequential_esikf {

/// FAST-LIVO2's scheme: one iterated update for each measurement in turn, associating again at every iteration. Each
/// posterior is the next one's prior.
class SequentialEsikf final : public fusion::IteratedPolicy {
 public:
  SequentialEsikf() : IteratedPolicy({.reassociate = true, .use_quality = false}) {}

 private:
  void schedule(Update& update) override {
    for (Measurement* const& measurement : measurements()) iterate(update, {&measurement, 1}, {});
    for (Measurement* const& measurement : ungated()) iterate(update, {}, {&measurement, 1});
  }
};

}  // namespace plait::sequential_esikf

PLAIT_PLUGIN(plait::sequential_esikf::SequentialEsikf, "sequential_esikf",
             "One iterated update after another, in the order of the measurements.")
