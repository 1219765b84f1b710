#include <string>
#include <vector>

#include "plait/autodiff.hpp"
#include "plait/error.hpp"
#include "plait/plugin.hpp"

/// Distances from a tag on the rig to anchors at known places. The tag's antenna delay adds a bias to all of them.
class Uwb final : public plait::SimpleMeasurement {
 public:
  Uwb() : SimpleMeasurement("uwb") {}

  void declare(plait::Declaration& declaration) override {
    SimpleMeasurement::declare(declaration);
    declaration.parameter("anchors", anchors_, "x, y and z of anchor 0, then of anchor 1, and so on.").in("m");
    declaration.parameter("sigma", sigma_, "The noise of one range.").in("m").between(0.001, 10);
  }

  void start(plait::Setup& setup) override {
    if (anchors_.empty() || anchors_.size() % 3 != 0) {
      throw plait::InputError("`anchors` needs three numbers for each anchor");
    }
    bias_ = add_value(setup, "bias", /*prior=*/0, /*prior_sigma=*/0.3);
  }

 private:
  void observe(const plait::Record& message, const plait::SensorState& tag,
               plait::Residuals& residuals) const override {
    for (int i = 0; message.has(field(i, "anchor")); ++i) {
      const auto first = 3 * static_cast<std::size_t>(message.number(field(i, "anchor")));
      if (first >= anchors_.size()) continue;  // An anchor that was not surveyed.
      const plait::Vec3 anchor(&anchors_[first]);
      const plait::Dual predicted = (tag.position - anchor).norm() + tag.block(bias_);
      residuals.add(predicted - message.number(field(i, "distance")), sigma_);
    }
  }

  static std::string field(int i, const std::string& name) { return "ranges[" + std::to_string(i) + "]." + name; }

  std::vector<double> anchors_;
  double sigma_ = 0.05;
  plait::BlockId bias_{};
};

PLAIT_PLUGIN(Uwb, "uwb", "Ultra-wideband ranges to anchors at known places.")
