// The Gaussian of a wide table, Σ = Fᵀ F + diag(d), and its posterior. The notation is in
// inputs.hpp.
//
// F has a row for each principal axis that stands out of the noise, of which there are at most 32.
// With λ its eigenvalue and b the largest that noise alone would give, it keeps the share 1 − b / λ
// of its variance. F's last row is a shift of all features, which the n rows do not span. It is in
// proportion to d, so that its estimate weighs the observed features equally, as their mean does.
#pragma once

#include <cstdint>

#include "adaptive/predictors/inputs.hpp"
#include "linalg/cholesky.hpp"

namespace skillinfer::adaptive {

struct Factors {
  Factors() = default;
  /// `table` needs no covariance. `is_real` is n × p, and 0 at a filled hole; or empty.
  Factors(const ImputedTable& table, std::span<const std::uint8_t> is_real,
          const Execution& execution);

  [[nodiscard]] Index n_axes() const { return loadings.rows() - 1; }
  /// What the axes leave of these rows of the table.
  [[nodiscard]] RowMatrix residuals(const ImputedTable& table, std::span<const Index> rows) const;

  RowMatrix loadings;  ///< F, (axes + 1) × p
  RowMatrix scores;    ///< n × axes: X − μ is near the scores times F's axes
  RowArray specific;   ///< d, p; above 0
};

/// x = μ + Fᵀ u + ε. With E = diag(d[O]) + R, u has the precision M = P + F[:, O] E⁻¹ F[:, O]ᵀ. The
/// prior's P is at first the identity.
class FactorPosterior {
 public:
  /// `factors` must outlive the calls that follow. Only the observation's features and noise are
  /// read.
  void solve(const Factors& factors, const Observation& observation, const Execution& execution);
  /// Solves again, with these prior variances, the diagonal of P⁻¹.
  void set_prior(const Eigen::ArrayXd& variances, const Execution& execution);

  /// The diagonal of E^−½, k.
  [[nodiscard]] const RowArray& whitening() const { return whitening_; }
  /// g, k, for which g · (y − μ[O]) is the posterior mean of weights · Fᵀ u.
  [[nodiscard]] RowArray slopes_of(const RowArray& weights) const;

  /// Adds to `mean` what the factors make of its errors on the observed features.
  void correct(const Observation& observation, RowArray& mean) const;

  /// Writes what gaussian_posterior does, though the propagated noise only roughly. Returns the
  /// observation's squared Mahalanobis distance.
  double predict(const RowArray& prior_mean, const Observation& observation, RowArray& mean,
                 RowArray& variance, RowArray& propagated_noise);

  /// After predict, the posterior covariance is sharedᵀ shared + diag(specific).
  [[nodiscard]] const RowMatrix& shared() const { return shared_; }
  [[nodiscard]] const RowArray& specific() const { return specific_; }

 private:
  /// M⁻¹ vector
  [[nodiscard]] Eigen::VectorXd divide(const Eigen::VectorXd& vector) const;

  const Factors* factors_ = nullptr;
  RowArray whitening_;
  RowMatrix design_;  // E^−½ F[:, O]ᵀ
  RowMatrix normal_;  // M − P
  RowMatrix root_;    // M⁻¹ = root rootᵀ
  RowMatrix shared_;
  RowArray specific_;
};

}  // namespace skillinfer::adaptive
