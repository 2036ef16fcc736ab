// A prior conditioned on an entity's results. With Φ their loadings and D their noise, the factors
// have covariance P = (I + Φᵀ D⁻¹ Φ)⁻¹ = I − Φᵀ (Φ Φᵀ + D)⁻¹ Φ; the smaller system is solved.
#pragma once

#include <Eigen/Cholesky>
#include <vector>

#include "assessment/prior.hpp"

namespace skillinfer::assessment {

class Posterior {
 public:
  Posterior(Prior prior, const Runs& runs);

  [[nodiscard]] const Prior& prior() const { return prior_; }
  /// The runs that have a value.
  [[nodiscard]] const Runs& measured() const { return measured_; }
  /// Each of their values minus its prediction from the others.
  [[nodiscard]] const Eigen::VectorXd& residuals() const { return residuals_; }
  /// The mean square of those residuals, over what the model expects.
  [[nodiscard]] double misfit() const { return misfit_; }

  /// The target: measured features at their values, and the rest as predicted.
  [[nodiscard]] double mean() const { return mean_; }
  /// Of the features that are not measured.
  [[nodiscard]] double variance() const { return variance_; }
  /// Of the weighted sum over some of those.
  [[nodiscard]] double variance_of(std::span<const Index> features) const;

  /// Every feature's prediction.
  [[nodiscard]] Eigen::VectorXd predictions() const;
  /// Every unmeasured feature's covariance with the target.
  [[nodiscard]] Eigen::VectorXd covariance_with_target() const;
  /// P × columns
  [[nodiscard]] Eigen::MatrixXd times_covariance(const Eigen::MatrixXd& columns) const;

 private:
  [[nodiscard]] bool is_dual() const { return scaled_.rows() <= scaled_.cols(); }

  Prior prior_;
  Runs measured_;
  Eigen::MatrixXd scaled_;  // D^−½ Φ
  Eigen::LLT<Eigen::MatrixXd> system_;
  Eigen::VectorXd factors_;
  Eigen::VectorXd residuals_;
  Eigen::VectorXd target_pull_;  // P Σ w[j] φ[j], over the unmeasured
  double misfit_ = 1.0;
  double mean_ = 0.0;
  double variance_ = 0.0;
};

}  // namespace skillinfer::assessment
