#include <algorithm>
#include <cmath>
#include <limits>

#include "plait/plugin.hpp"
#include "plait/services/brightness.hpp"

namespace plait::affine_brightness {

/// SA-LIVO VI-C: current ≈ α reference + β, fitted anew for each reference image.
class AffineBrightness final : public Node, public Brightness {
 public:
  void declare(Declaration& declaration) override {
    declaration.offer<Brightness>(*this);
    declaration.parameter("max_gain", max_gain_, "α stays between this and its inverse.").between(1, 100);
    declaration.parameter("max_offset", max_offset_, "β stays within this of zero.").in("grey levels").between(0, 255);
    declaration.parameter("trusted_log_gain", trusted_log_gain_, "Past this |log α|, a reference's weight decays.")
        .between(0, 10);
  }

  void prepare(Prior& /*prior*/) override { latest_ = Line{}; }

  double compare(const VecX& /*unknowns*/, std::span<const Pair> pairs, std::span<Difference> differences) override {
    latest_ = fit(pairs);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      subtract(pairs[i], static_cast<float>(latest_.gain), static_cast<float>(latest_.offset), differences[i]);
    }
    return std::exp(-std::max(std::abs(std::log(latest_.gain)) - trusted_log_gain_, 0.0));
  }

  void report(Report& report) const override {
    report.add("gain", latest_.gain);
    report.add("offset", latest_.offset);
  }

 private:
  struct Line {
    double gain = std::numeric_limits<double>::quiet_NaN();
    double offset = std::numeric_limits<double>::quiet_NaN();
  };

  /// Least squares over the patches' means, weighted by their texture.
  Line fit(std::span<const Pair> pairs) const {
    Mat3 moments = Mat3::Zero();
    for (const Pair& pair : pairs) {
      const Vec3 row(1, pair.reference.mean(), pair.current.mean());
      moments += pair.texture * row * row.transpose();
    }
    if (!(moments(0, 0) > 0)) return {1, 0};
    moments /= moments(0, 0);
    const double reference = moments(0, 1);
    const double current = moments(0, 2);
    const double variance = moments(1, 1) - reference * reference;
    const double covariance = moments(1, 2) - reference * current;
    // Means within a grey level of each other cannot tell a gain from an offset.
    const double gain = variance < 1 ? 1 : std::clamp(covariance / variance, 1 / max_gain_, max_gain_);
    return {gain, std::clamp(current - gain * reference, -max_offset_, max_offset_)};
  }

  double max_gain_ = 2;
  double max_offset_ = 60;
  double trusted_log_gain_ = 0.3;
  Line latest_;
};

}  // namespace plait::affine_brightness

PLAIT_PLUGIN(plait::affine_brightness::AffineBrightness, "affine_brightness",
             "A gain and an offset between each reference image and the current one.")
