#include "plait/services/lidar_health.hpp"

#include <algorithm>
#include <cmath>

#include "plait/plugin.hpp"
#include "plait/services/scan_fit.hpp"

namespace plait::lidar_health {

/// Section 4.1 of the spatiotemporal paper: two sigmoids on the scale-normalised spectrum of a scan's information.
class Health final : public Node, public LidarHealth {
 public:
  void declare(Declaration& declaration) override {
    declaration.input("scan", scan_, "The LiDAR's measurement.");
    declaration.offer<LidarHealth>(*this);
    declaration.parameter("threshold", threshold_, "Below this health the LiDAR counts as degraded.").between(0, 1);
    declaration
        .parameter("absolute", absolute_,
                   "The middle of the first sigmoid: an eigenvalue over the part of it that noise would give.")
        .between(1e-3, 1e9);
    declaration.parameter("relative", relative_, "The middle of the second sigmoid: an eigenvalue over the largest.")
        .between(1e-9, 1);
    declaration.parameter("slope", slope_, "The sigmoids' slope for each factor of ten.").between(0.1, 100);
  }

  void commit(const Estimate& /*posterior*/) override {
    const ScanFit::Summary& fit = scan_->scan_fit();
    restart();
    if (fit.matches > 0 && fit.median_range > 0 && fit.information.trace() > 0) judge(fit);
    verdict_.degraded = verdict_.health < threshold_;
  }

  void report(Report& report) const override {
    report.add("health", verdict_.health);
    report.add("absolute", weakest_.absolute);
    report.add("relative", weakest_.relative);
  }

  void restart() override {
    verdict_ = {};
    weakest_ = {};
  }

  const Verdict& lidar_health() const override { return verdict_; }

 private:
  struct Strength {
    double absolute = 0;
    double relative = 0;
  };

  /// Equation 21, on a logarithmic scale: eigenvalues span many decades.
  double sigmoid(double value, double middle) const { return 1 / (1 + std::exp(-slope_ * std::log10(value / middle))); }

  /// Equation 20 for each eigenvector. The health is the weakest one's.
  void judge(const ScanFit::Summary& fit) {
    Vec6 per_metre = Vec6::Ones();
    per_metre.head<3>() /= fit.median_range;
    const Mat6 scale = per_metre * per_metre.transpose();
    const Spectrum spectrum = spectrum_of(fit.information.cwiseProduct(scale));
    const Mat6 floor = fit.noise_floor.cwiseProduct(scale);

    verdict_ = {1, false, Mat3::Zero()};
    for (int i = 0; i < 6; ++i) {
      const Vec6 direction = spectrum.vectors.col(i);
      const double value = std::max(spectrum.values[i], 1e-12);
      // The first is over the noise floor, since no fixed threshold suits every scene.
      // The 1 is a standard deviation of a metre, which is no constraint however clean the normals are.
      const Strength strength{value / (1 + direction.dot(floor * direction)), value / spectrum.values[5]};
      const double health = sigmoid(strength.absolute, absolute_) * sigmoid(strength.relative, relative_);
      if (health < threshold_) verdict_.free += direction.tail<3>() * direction.tail<3>().transpose();
      if (health <= verdict_.health) {
        verdict_.health = health;
        weakest_ = strength;
      }
    }
  }

  ScanFit* scan_ = nullptr;
  double threshold_ = 0.18;
  // The paper gives no middles. These lie between a smooth and a cluttered simulated corridor.
  double absolute_ = 10;
  double relative_ = 0.002;
  double slope_ = 4;

  Verdict verdict_;
  Strength weakest_;
};

}  // namespace plait::lidar_health

PLAIT_PLUGIN(plait::lidar_health::Health, "lidar_health",
             "Judges from the spectrum of a scan's information whether the LiDAR pins down the pose.")
