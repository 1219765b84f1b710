#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "calibration_file.hpp"
#include "plait/plugin.hpp"
#include "plait/services/brightness.hpp"
#include "plait/statistics.hpp"

namespace plait::irradiance {

/// The spatiotemporal paper's section 3. A tap's irradiance is B = τ g(I) / V(u), and its residual is the difference of
/// log B between two images, scaled to grey levels. The unknowns of a comparison are log τ − log τ_reference, then the
/// calibration θ: a₂, a₄ and the response's four coefficients. Minimising the plain difference of B would shrink τ.
class Irradiance final : public Calibration, public Brightness {
 public:
  void declare(Declaration& declaration) override {
    declaration.sensor(kCamera, sensor_);
    declaration.offer<Brightness>(*this);
    declaration.parameter("calibration", calibration_file_, "A calibration that an earlier run wrote, to start from.")
        .path();
    declaration
        .parameter("exposure_walk", exposure_walk_, "The σ that the logarithm of the exposure gains in a second.")
        .in("1/√s")
        .between(1e-4, 10);
    declaration
        .parameter("vignette_sigma", vignette_sigma_, "The prior σ of a₂ and a₄; a tenth of it with `calibration`.")
        .between(1e-6, 10);
    declaration
        .parameter("response_sigma", response_sigma_,
                   "The prior σ of the response's coefficients, where 1 is the spread of the curves behind the basis; "
                   "a tenth of it with `calibration`.")
        .between(1e-6, 10);
  }

  void start(Setup& setup) override {
    const bool known = !calibration_file_.empty();
    const PhotometricCalibration prior = known ? read_calibration(calibration_file_) : PhotometricCalibration{};
    const auto add = [&](const char* name, const VecX& value, double sigma, double walk) {
      return setup.add_block(
          {name, value, VecX::Constant(value.size(), known ? sigma / 10 : sigma), VecX::Constant(value.size(), walk)});
    };
    exposure_ = add("log_inverse_exposure", VecX::Zero(1), 0, exposure_walk_);
    vignette_ = add("vignette", prior.vignette, vignette_sigma_, 0);
    response_ = add("response", prior.response, response_sigma_, 0);

    const Camera& camera = *sensor_->camera;
    principal_point_ = camera.principal_point().cast<float>();
    per_radius2_ = static_cast<float>(4 / Vec2(camera.width(), camera.height()).squaredNorm());
    output_folder_ = setup.output_folder();
  }

  void project(State& state) const override { state.block(response_) = monotonic(state.block(response_)); }

  void commit(const Estimate& posterior) override { log_inverse_exposure_ = posterior.state().block(exposure_)[0]; }

  void report(Report& report) const override { report.add("exposure", std::exp(-log_inverse_exposure_)); }

  void finish(const State& last) override {
    if (output_folder_.empty()) return;
    // With several cameras the node is called brightness/NAME.
    const std::filesystem::path file = output_folder_ / (identity().node + ".calibration.yaml");
    std::filesystem::create_directories(file.parent_path());
    write_calibration(file, {last.block(vignette_), last.block(response_)});
  }

  /// An image's log τ was found under the calibration of its time. The memo is its regression on θ, [intercept; slope],
  /// so that it follows when θ is refined, and an early error in θ does not stay in every later exposure.
  VecX memo(const Estimate& posterior) const override {
    const Unknowns own = blocks(posterior);
    const VecX slope = posterior.belief().slope(own.variable.rows(0, 1), own.variable.rows(1, kTheta)).transpose();
    VecX line(1 + kTheta);
    line << own.value[0] - slope.dot(own.value.tail(kTheta)), slope;
    return line;
  }

  Unknowns unknowns(const Estimate& estimate, const VecX& memo) const override {
    Unknowns result = blocks(estimate);
    result.value[0] -= memo[0] + memo.tail(kTheta).dot(result.value.tail(kTheta));
    MatX map = MatX::Identity(1 + kTheta, 1 + kTheta);
    map.topRightCorner(1, kTheta) = -memo.tail(kTheta).transpose();
    result.variable = map * result.variable;
    return result;
  }

  double compare(const VecX& unknowns, std::span<const Pair> pairs, std::span<Difference> differences) override {
    log_response_.set(unknowns.tail<4>());
    const Eigen::Vector2f vignette = unknowns.segment<2>(1).cast<float>();
    // An exposure can jump, and the residual is linear in its logarithm. So the other derivatives are taken at the
    // exposure that fits, where the update will end.
    const float fitted = fit_exposure(vignette, pairs);
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      Difference& difference = differences[i];
      differentiate(pairs[i], vignette, fitted, difference);
      difference.residual = difference.misfit + (static_cast<float>(unknowns[0]) - fitted) * difference.jacobian.col(0);
    }
    return 1;
  }

 private:
  static constexpr int kTheta = 6;

  Unknowns blocks(const Estimate& estimate) const {
    const State& state = estimate.state();
    VecX value(1 + kTheta);
    value << state.block(exposure_), state.block(vignette_), state.block(response_);
    return {value, stack({estimate.variable(exposure_), estimate.variable(vignette_), estimate.variable(response_)})};
  }

  /// r² and r⁴, which (a₂, a₄) turn into log V.
  Eigen::Vector2f powers_at(const Eigen::Vector2f& pixel) const {
    const float r2 = per_radius2_ * (pixel - principal_point_).squaredNorm();
    return {r2, r2 * r2};
  }

  /// The median over the pairs of the log τ − log τ_reference that explains their means.
  float fit_exposure(const Eigen::Vector2f& vignette, std::span<const Pair> pairs) {
    if (pairs.empty()) return 0;
    ratios_.clear();
    for (const Pair& pair : pairs) {
      ratios_.push_back(log_response_(pair.reference.mean()).value - log_response_(pair.current.mean()).value -
                        vignette.dot(powers_at(pair.reference_pixel) - powers_at(pair.current_pixel)));
    }
    return median(ratios_);
  }

  /// Fills all but the residual. The scale to grey levels depends on g and is differentiated too: frozen, it would
  /// reward a response that is flat where the data are.
  void differentiate(const Pair& pair, const Eigen::Vector2f& vignette, float exposure, Difference& difference) const {
    const Eigen::Vector2f powers = powers_at(pair.current_pixel);
    const Eigen::Vector2f power_change = powers_at(pair.reference_pixel) - powers;
    const float shift = exposure + vignette.dot(power_change);
    const Eigen::Vector2f log_vignette_gradient =
        2 * per_radius2_ * (vignette[0] + 2 * vignette[1] * powers[0]) * (pair.current_pixel - principal_point_);

    Taps scales;
    Taps gains;
    for (int tap = 0; tap < kTaps; ++tap) {
      const LogResponse::Entry now = log_response_(pair.current[tap]);
      const LogResponse::Entry then = log_response_(pair.reference[tap]);
      const float scale2 = 2 / (now.slope * now.slope + then.slope * then.slope);
      const float scale = std::sqrt(scale2);
      const float misfit = scale * (now.value - then.value + shift);
      const float through_scale = -0.5F * misfit * scale2;
      scales[tap] = scale;
      gains[tap] = (scale + through_scale * now.curvature) * now.slope;
      difference.misfit[tap] = misfit;
      difference.jacobian.block<1, 4>(tap, 3) =
          scale * (now.value_jacobian - then.value_jacobian) +
          through_scale * (now.slope * now.slope_jacobian + then.slope * then.slope_jacobian);
    }
    difference.jacobian.col(0) = scales;
    difference.jacobian.col(1) = scales * power_change[0];
    difference.jacobian.col(2) = scales * power_change[1];
    difference.dx = gains * pair.dx - scales * log_vignette_gradient.x();
    difference.dy = gains * pair.dy - scales * log_vignette_gradient.y();
  }

  const Sensor* sensor_ = nullptr;
  std::string calibration_file_;
  double exposure_walk_ = 1;
  double vignette_sigma_ = 0.5;
  double response_sigma_ = 1;

  BlockId exposure_{};
  BlockId vignette_{};
  BlockId response_{};
  Eigen::Vector2f principal_point_;
  float per_radius2_ = 0;
  std::filesystem::path output_folder_;
  double log_inverse_exposure_ = 0;
  LogResponse log_response_;
  std::vector<float> ratios_;
};

}  // namespace plait::irradiance

PLAIT_PLUGIN(plait::irradiance::Irradiance, "irradiance",
             "Estimates a camera's exposure, vignetting and response in the filter, and compares irradiance.")
