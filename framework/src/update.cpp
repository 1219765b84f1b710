#include "plait/fusion.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "blame.hpp"
#include "entries.hpp"
#include "square_root.hpp"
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
  const std::vector<int>& entries = form.variable.entries;
  const bool in_state = entries.empty() || (entries.front() >= 0 && entries.back() < state_size);
  if (size == 0 || form.variable.jacobian.cols() != std::ssize(entries) || !in_state || form.vector.size() != size ||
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

/// Information as independent residuals of unit variance, z = Hᵀ e, on the entries of the state that it touches.
struct WhiteResiduals {
  std::vector<int> entries;
  MatX H;
  VecX z;

  WhiteResiduals(const MatX& matrix, const VecX& vector) {
    for (int i = 0; i < matrix.rows(); ++i) {
      if (matrix(i, i) > 0) entries.push_back(i);
    }
    const auto size = std::ssize(entries);
    MatX stacked(size + 1, size);
    stacked << gather(matrix, entries, entries), gather_rows(vector, entries).transpose();
    const MatX root = square_root(stacked, true);
    H = root.topRows(size);
    z = root.row(size).transpose();
  }
};

}  // namespace

Update::Update(Estimate& estimate, const std::vector<BlockId>& held)
    : estimate_(&estimate), held_blocks_(held), prior_(estimate.state()) {
  hold_all_but(std::nullopt);
}

void Update::hold_all_but(std::optional<BlockId> released) {
  held_.clear();
  for (const BlockId id : held_blocks_) {
    if (id != released) std::ranges::copy(estimate_->variable(id).entries, std::back_inserter(held_));
  }
  std::ranges::sort(held_);
  held_.erase(std::unique(held_.begin(), held_.end()), held_.end());
}

Association Update::associate(Measurement& measurement) {
  const Stopwatch stopwatch(milliseconds_[&measurement]);
  return blaming(measurement, [&] { return measurement.associate(*estimate_); });
}

std::vector<Form> Update::linearize(Measurement& measurement) {
  const Stopwatch stopwatch(milliseconds_[&measurement]);
  return blaming(measurement, [&] {
    std::vector<Form> forms;
    measurement.linearize(*estimate_, forms);
    for (const Form& form : forms) check(form, prior_.size());
    return forms;
  });
}

Vec6 Update::step(const Information& information) {
  if (!std::isfinite(information.matrix.sum() + information.vector.sum())) {
    throw std::domain_error("it asked for a step with NaN or infinity in its information");
  }
  // With e = x ⊟ prior and d = iterate ⊟ prior, the optimum solves (P⁻¹ + Λ) e = b + Λ d. P may be singular, so this is
  // Kalman's form: with S = I + Hᵀ P H = L Lᵀ and W = P H L⁻ᵀ, e = W L⁻¹ z and P₊ = P − W Wᵀ.
  Belief& belief = estimate_->belief_;
  const MatX& P = belief.covariance_;
  const VecX before = belief.mean_.boxminus(prior_);
  const WhiteResiduals white(information.matrix, information.vector + product(information.matrix, before));
  const Eigen::Index rank = white.H.cols();
  const MatX PH = product(gather_columns(P, white.entries), white.H);
  MatX stacked(rank + P.rows() + 1, rank);
  stacked << MatX::Identity(rank, rank) + product(white.H.transpose(), gather_rows(PH, white.entries)), PH,
      white.z.transpose();
  const MatX root = square_root(stacked, false);
  gained_ = root.middleRows(rank, P.rows());
  VecX error = product_transposed(gained_, root.bottomRows(1));
  last_surprise_ = root.bottomRows(1).squaredNorm();
  if (!held_.empty()) undo_held(error);
  if (!error.allFinite()) throw std::domain_error("its information is too large for the arithmetic");

  const Eigen::Index others = prior_.layout().size() - 6;
  const VecX variance = (P.diagonal() - gained_.rowwise().squaredNorm()).segment(6, others).cwiseMax(1e-24);
  sigmas_moved_ = std::sqrt((error - before).segment(6, others).cwiseAbs2().cwiseQuotient(variance).maxCoeff());
  const Pose pose_before = belief.mean_.navigation().pose;
  belief.mean_ = prior_.boxplus(error);
  last_information_ = information.pose_block();
  ++steps_;
  return boxminus(belief.mean_.navigation().pose, pose_before);
}

/// Takes the posterior's mean given that the held entries did not move, so that the measurements still fit. That gain
/// is off the optimum by the factor I + D, which costs D W Wᵀ Dᵀ of covariance.
void Update::undo_held(VecX& error) {
  const MatX held_gain = gather_rows(gained_, held_);
  const MatX columns = gather_columns(estimate_->belief_.covariance_, held_) - product_transposed(gained_, held_gain);
  const MatX own = invertible(gather_rows(columns, held_));
  error -= product(columns, solve_positive(own, gather_rows(error, held_)));
  for (const int entry : held_) error[entry] = 0;
  forgone_ = product(columns, solve_positive(own, held_gain));
}

void Update::conclude() {
  MatX& P = estimate_->belief_.covariance_;
  if (gained_.size() > 0) P -= product_transposed(gained_, gained_);
  if (forgone_.size() > 0) P += product_transposed(forgone_, forgone_);
  P.triangularView<Eigen::StrictlyUpper>() = P.transpose();
  gained_ = forgone_ = MatX();
  prior_ = estimate_->state();
  pose_information_ += std::exchange(last_information_, Mat6::Zero());
  surprise_ += std::exchange(last_surprise_, 0);
}

void Update::start_over(const Belief& prior, std::optional<BlockId> released) {
  hold_all_but(released);
  estimate_->belief_ = prior;
  prior_ = prior.mean();
  gained_ = forgone_ = MatX();
  last_information_ = pose_information_ = Mat6::Zero();
  last_surprise_ = surprise_ = 0;
}

void Update::add_noise(const Variable& blocks, const MatX& covariance) {
  estimate_->belief_.propagate(blocks, blocks, covariance);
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
