#pragma once

#include <string_view>
#include <vector>

#include "plait/form.hpp"
#include "plait/node.hpp"

namespace plait {

/// How good an association is.
enum class Association {
  kFinal,   ///< It holds for small steps.
  kCoarse,  ///< It only brings the state near: the policy must associate again after its next step.
};

/// Turns a sensor's readings into information. It reads the estimate and never writes it. The policy decides how often
/// associate() and linearize() run, and neither may change anything that outlasts the frame: that is for commit().
class __attribute__((visibility("default"))) Measurement : public Node {
 public:
  static constexpr std::string_view kService = "measurement/1";

  Role role() const final { return Role::kMeasurement; }

  /// The costly part: correspondences, image samples, Jacobians. Runs at least once a frame, before linearize().
  virtual Association associate(const Estimate& /*estimate*/) { return Association::kFinal; }
  /// The cheap part: appends forms, linearised at `estimate`. Appends none if there is nothing to say.
  virtual void linearize(const Estimate& estimate, std::vector<Form>& forms) = 0;
};

}  // namespace plait
