#include "plait/form.hpp"

#include <utility>

#include "kernels/gram.hpp"

namespace plait {

Form make_form(Variable variable, const MatX& jacobian, const VecX& residual, const VecX& sigma) {
  const MatX whitened = sigma.cwiseInverse().asDiagonal() * jacobian;
  const VecX whitened_residual = residual.cwiseQuotient(sigma);
  return {std::move(variable), whitened.transpose() * whitened, -whitened.transpose() * whitened_residual, 1, {}};
}

Form moved(Form form, Variable variable, const VecX& step) {
  form.variable = std::move(variable);
  form.vector -= form.information * step;
  return form;
}

Information::Information(Eigen::Index state_size)
    : matrix(MatX::Zero(state_size, state_size)), vector(VecX::Zero(state_size)) {}

void Information::add(const Form& form, double weight) {
  const MatX& J = form.variable.jacobian;
  const MatX half = weight * form.information * J;
  matrix.noalias() += J.transpose() * half;
  vector.noalias() += weight * J.transpose() * form.vector;
}

Information& Information::operator+=(const Information& other) {
  matrix += other.matrix;
  vector += other.vector;
  return *this;
}

void ResidualBatch::resize(std::size_t rows, int columns) {
  rows_ = rows;
  columns_ = columns;
  stride_ = rows | 8U;  // Never a power of two, which would put all columns in the same cache sets.
  const std::size_t needed = stride_ * static_cast<std::size_t>(columns + 2);
  if (data_.size() < needed) data_.resize(needed);
}

void ResidualBatch::residuals_at(const VecX& step, std::vector<double>& moved) const {
  VecX factors(columns_ + 1);
  factors << step, 1;
  moved.resize(rows_);
  kernels::combine_columns({data_.data(), rows_, stride_, columns_ + 1}, factors.data(), moved.data());
}

Form ResidualBatch::sum(Variable variable) const {
  MatX gram(columns_ + 1, columns_ + 1);
  kernels::weighted_gram({data_.data(), rows_, stride_, columns_ + 1},
                         data_.data() + stride_ * static_cast<std::size_t>(columns_ + 1), gram.data());
  return {std::move(variable), gram.topLeftCorner(columns_, columns_), -gram.col(columns_).head(columns_), 1, {}};
}

}  // namespace plait
