#include <cmath>
#include <vector>

#include "plait/plugin.hpp"
#include "plait/services/brightness.hpp"
#include "plait/statistics.hpp"

namespace plait::exposure {

/// FAST-LIVO2's brightness model: τ I is the same in every image, where τ is the inverse exposure and a part of the
/// state. The one unknown of a comparison is log τ − log τ_reference.
class Exposure final : public Calibration, public Brightness {
 public:
  void declare(Declaration& declaration) override {
    declaration.offer<Brightness>(*this);
    declaration.parameter("walk", walk_, "The σ that the logarithm of the exposure gains in a second.")
        .in("1/√s")
        .between(1e-4, 10);
  }

  void start(Setup& setup) override {
    block_ = setup.add_block({"log_inverse_exposure", VecX::Zero(1), VecX::Zero(1), VecX::Constant(1, walk_)});
  }

  VecX memo(const Estimate& posterior) const override { return posterior.state().block(block_); }

  Unknowns unknowns(const Estimate& estimate, const VecX& memo) const override {
    return {estimate.state().block(block_) - memo, estimate.variable(block_)};
  }

  double compare(const VecX& unknowns, std::span<const Pair> pairs, std::span<Difference> differences) override {
    if (pairs.empty()) return 1;
    // An exposure can jump, so the residual is linearised at the ratio that fits, where the update will end.
    std::vector<float> ratios;
    for (const Pair& pair : pairs) ratios.push_back(pair.reference.sum() / pair.current.sum());
    const float ratio = median(std::move(ratios));
    const float beyond = static_cast<float>(unknowns[0]) - std::log(ratio);
    // Each image takes half of the ratio. Otherwise a smaller τ would shrink the noise, and be preferred.
    const float half = std::sqrt(ratio);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const Pair& pair = pairs[i];
      Difference& difference = differences[i];
      difference.misfit = half * pair.current - pair.reference / half;
      difference.jacobian.col(0) = 0.5F * (half * pair.current + pair.reference / half);
      difference.residual = difference.misfit + beyond * difference.jacobian.col(0);
      difference.dx = half * pair.dx;
      difference.dy = half * pair.dy;
    }
    return 1;
  }

 private:
  double walk_ = 1;
  BlockId block_{};
};

}  // namespace plait::exposure

PLAIT_PLUGIN(plait::exposure::Exposure, "exposure",
             "Estimates a camera's exposure in the filter, as a gain on its grey levels.")
