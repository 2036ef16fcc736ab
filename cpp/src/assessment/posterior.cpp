#include "assessment/posterior.hpp"

#include <algorithm>

namespace skillinfer::assessment {

Posterior::Posterior(Prior prior, const Runs& runs) : prior_(std::move(prior)) {
  std::copy_if(runs.begin(), runs.end(), std::back_inserter(measured_),
               [](const Run& run) { return run.has_value(); });
  const Index count = std::ssize(measured_);
  const Eigen::VectorXd& weights = prior_.reference().weights;
  std::vector<Index> features;
  Eigen::VectorXd open_weights = weights;
  Eigen::VectorXd scale(count);
  Eigen::VectorXd deviations(count);
  for (Index k = 0; k < count; ++k) {
    const Run& run = measured_[static_cast<std::size_t>(k)];
    const Index j = features.emplace_back(static_cast<Index>(run.feature));
    scale[k] = 1.0 / std::sqrt(prior_.noise(j) + run.error * run.error);
    deviations[k] = (run.value - prior_.mean(j)) * scale[k];
    mean_ += weights[j] * run.value;
    open_weights[j] = 0.0;
  }
  const RowMatrix loadings = prior_.loadings(features);
  scaled_ = scale.asDiagonal() * loadings;

  // With S = D^−½ Φ, leaving value k out divides its residual by (I + S Sᵀ)⁻¹[k, k].
  const Index size = std::min(count, scaled_.cols());
  Eigen::MatrixXd system = Eigen::MatrixXd::Identity(size, size);
  Eigen::VectorXd freedom;
  if (is_dual()) {
    system_.compute(system + scaled_ * scaled_.transpose());
    system_.matrixL().solveInPlace(system);
    freedom = system.colwise().squaredNorm();
    factors_ = scaled_.transpose() * (system.transpose() * (system * deviations));
  } else {
    Eigen::MatrixXd whitened = scaled_.transpose();
    system_.compute(system + whitened * scaled_);
    system_.matrixL().solveInPlace(whitened);
    freedom = (1.0 - whitened.colwise().squaredNorm().array()).max(1e-12);
    factors_ = times_covariance(scaled_.transpose() * deviations);
  }
  const Eigen::VectorXd left_out = (deviations - scaled_ * factors_).cwiseQuotient(freedom);
  residuals_ = left_out.cwiseQuotient(scale);
  if (count > 0) misfit_ = left_out.cwiseAbs2().cwiseProduct(freedom).mean();

  if (open_weights.isZero(0.0)) {
    target_pull_.setZero(prior_.factors());
    return;
  }
  const Eigen::VectorXd measured_weights = weights(features);
  const Eigen::VectorXd open = prior_.target_loadings() - loadings.transpose() * measured_weights;
  target_pull_ = times_covariance(open);
  mean_ += open.dot(factors_);
  variance_ = std::max(open.dot(target_pull_), 0.0);
  for (Index j = 0; j < weights.size(); ++j) {
    mean_ += open_weights[j] * prior_.mean(j);
    variance_ += open_weights[j] * open_weights[j] * prior_.noise(j);
  }
}

double Posterior::variance_of(std::span<const Index> features) const {
  Eigen::VectorXd sum = Eigen::VectorXd::Zero(prior_.factors());
  double own = 0.0;
  for (const Index& j : features) {
    const double weight = prior_.reference().weights[j];
    sum += weight * prior_.loadings({&j, 1}).transpose();
    own += weight * weight * prior_.noise(j);
  }
  return own + std::max(sum.dot(times_covariance(sum).col(0)), 0.0);
}

Eigen::VectorXd Posterior::predictions() const {
  Eigen::VectorXd result = prior_.project(factors_);
  for (Index j = 0; j < result.size(); ++j) result[j] += prior_.mean(j);
  return result;
}

Eigen::VectorXd Posterior::covariance_with_target() const {
  Eigen::VectorXd result = prior_.project(target_pull_);
  for (Index j = 0; j < result.size(); ++j)
    result[j] += prior_.reference().weights[j] * prior_.noise(j);
  return result;
}

Eigen::MatrixXd Posterior::times_covariance(const Eigen::MatrixXd& columns) const {
  if (measured_.empty()) return columns;
  if (!is_dual()) return system_.solve(columns);
  const Eigen::MatrixXd solved = system_.solve(scaled_ * columns);
  return columns - scaled_.transpose() * solved;
}

}  // namespace skillinfer::assessment
