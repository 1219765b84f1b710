#include "plait/fusion.hpp"

#include <Eigen/LU>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "blame.hpp"
#include "mapping_pose.hpp"
#include "stopwatch.hpp"

namespace plait {
namespace {

bool is_positive_semidefinite(const MatX& matrix) {
  const double slack = 1e-9 * matrix.diagonal().cwiseAbs().maxCoeff() + 1e-300;
  if ((matrix - matrix.transpose()).cwiseAbs().maxCoeff() > slack) return false;
  MatX padded = matrix;
  padded.diagonal().array() += slack;
  return is_positive_definite(padded);
}

void check(const Form& form, Eigen::Index state_size) {
  const Eigen::Index size = form.variable.size();
  const auto is_square = [&](const MatX& matrix) { return matrix.rows() == size && matrix.cols() == size; };
  if (size == 0 || form.variable.jacobian.cols() != state_size || form.vector.size() != size ||
      !is_square(form.information) || (form.noise_floor.size() != 0 && !is_square(form.noise_floor))) {
    throw std::domain_error("it returned a form whose sizes do not match its variable");
  }
  if (!form.information.allFinite() || !form.vector.allFinite() || !form.variable.jacobian.allFinite() ||
      !form.noise_floor.allFinite()) {
    throw std::domain_error("it returned a form with NaN or infinity in it");
  }
  if (!(form.quality >= 0 && form.quality <= 1)) throw std::domain_error("it returned a quality outside [0, 1]");
  if (!is_positive_semidefinite(form.information)) {
    throw std::domain_error("it returned an indefinite form: the information must be symmetric positive semidefinite");
  }
}

/// D such that (I + D) e is the correction e with the held blocks left as they are: a Schmidt update. What e asks of a
/// LiDAR's held calibration goes to the IMU's pose instead, or the scan would enter the map where it does not fit.
MatX undo_held(const Estimate& estimate, const std::vector<BlockId>& held) {
  const StateLayout& layout = estimate.state().layout();
  MatX D = MatX::Zero(layout.size(), layout.size());
  for (const BlockId id : held) D.diagonal().segment(layout.offset(id), layout.size(id)).setConstant(-1);
  if (const std::optional<Variable> lidar = mapping_pose(estimate)) {
    D.topRows(6) = -as_imu_pose(*lidar, lidar->jacobian * D);
  }
  return D;
}

}  // namespace

Update::Update(Estimate& estimate, std::vector<BlockId> held)
    : estimate_(&estimate),
      held_(std::move(held)),
      prior_(estimate.state()),
      posterior_covariance_(estimate.belief().covariance()) {}

Association Update::associate(Measurement& measurement) {
  const Stopwatch stopwatch(milliseconds_[&measurement]);
  return blaming(measurement, [&] { return measurement.associate(*estimate_); });
}

std::vector<Form> Update::linearize(Measurement& measurement) {
  const Stopwatch stopwatch(milliseconds_[&measurement]);
  return blaming(measurement, [&] {
    std::vector<Form> forms;
    measurement.linearize(*estimate_, forms);
    for (const Form& form : forms) check(form, prior_.layout().size());
    return forms;
  });
}

Vec6 Update::step(const Information& information) {
  // With e = x ⊟ prior and d = iterate ⊟ prior, the optimum solves (P⁻¹ + Λ) e = b + Λ d. P may be singular, so the
  // posterior covariance (P⁻¹ + Λ)⁻¹ is taken as (I + P Λ)⁻¹ P.
  Belief& belief = estimate_->belief_;
  const MatX& P = belief.covariance_;
  MatX gain = P * information.matrix;
  gain.diagonal().array() += 1;
  posterior_covariance_ = gain.partialPivLu().solve(P);
  const VecX pull = information.vector + information.matrix * belief.mean_.boxminus(prior_);
  VecX error = posterior_covariance_ * pull;

  if (!held_.empty()) {
    // A gain that is off the optimum by the factor I + D costs D (P − P₊) Dᵀ of covariance.
    const MatX D = undo_held(*estimate_, held_);
    const MatX half = D * (P - posterior_covariance_);
    posterior_covariance_.noalias() += half * D.transpose();
    error += (D * error).eval();
  }
  if (!error.allFinite()) throw std::domain_error("it asked for a step with NaN or infinity in its information");

  const Pose before = belief.mean_.navigation().pose;
  belief.mean_ = prior_.boxplus(error);
  last_information_ = information.pose_block();
  ++steps_;
  return boxminus(belief.mean_.navigation().pose, before);
}

void Update::conclude() {
  estimate_->belief_.covariance_ = 0.5 * (posterior_covariance_ + posterior_covariance_.transpose());
  prior_ = estimate_->state();
  pose_information_ += std::exchange(last_information_, Mat6::Zero());
}

void Update::inflate_pose(double fraction, double max_variance) {
  MatX& P = estimate_->belief_.covariance_;
  const Spectrum pose = spectrum_of(P.topLeftCorner(6, 6));
  const VecX added = (fraction * pose.values).cwiseMax(0).cwiseMin(max_variance);
  P.topLeftCorner(6, 6) += pose.vectors * added.asDiagonal() * pose.vectors.transpose();
  posterior_covariance_ = P;
}

double Update::milliseconds_in(const Node& measurement) const {
  const auto found = milliseconds_.find(&measurement);
  return found == milliseconds_.end() ? 0 : found->second;
}

void FusionPolicy::declare(Declaration& declaration) {
  declaration.input("measurements", measurements_, "Measurements of the pose, such as LiDARs and cameras, in order.");
  declaration.input("ungated", ungated_, "Measurements that no gate may weaken: wheels, GNSS, virtual constraints.");
}

}  // namespace plait
