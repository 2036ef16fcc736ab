// How one query's errors vary together. Both classes hold factors, so that a weighted sum costs no
// matrix of features × features.
#pragma once

#include "adaptive/gain.hpp"

namespace skillinfer::adaptive {

inline constexpr double kRowsOfPosterior = 64.0;

/// The one correlation for all pairs with which terms of these `stds` sum to this variance.
inline double equal_correlation(double variance_of_sum, const RowArray& stds) {
  const double squares = stds.square().sum();
  return (variance_of_sum - squares) / std::max(stds.sum() * stds.sum() - squares, 1e-300);
}

/// C = (64 (Σ − Gᵀ Σ[O, :]) + Eᵀ E) / (64 + m − 1): between the posterior's covariance, and that of
/// E, what the Gaussian's regression leaves unexplained in the m neighbours about their own mean.
class ErrorCovariance {
 public:
  /// `table` must outlive it. There may be no neighbours.
  ErrorCovariance(const ImputedTable& table, Indices observed, Gain gain, Neighbours neighbours);
  /// For a wide table, C = sharedᵀ shared + diag(specific) instead.
  ErrorCovariance(RowMatrix shared, RowArray specific);

  [[nodiscard]] const RowArray& variances() const { return variances_; }
  /// Not for a wide table.
  [[nodiscard]] RowMatrix matrix() const;
  /// Only for a wide table.
  [[nodiscard]] const RowMatrix& shared() const { return residuals_; }
  /// wᵀ C w
  [[nodiscard]] double variance_of_sum(const RowArray& weights) const;
  /// The one correlation for all pairs that would give this sum the same variance.
  [[nodiscard]] double mean_correlation(const RowArray& weights) const;

 private:
  const RowMatrix* prior_ = nullptr;  // null for a wide table
  Gain gain_;
  RowMatrix residuals_;
  double total_rows_ = 1.0;
  RowArray specific_;
  RowArray variances_;
};

/// R = K R₀ K + Lᵀ L, where R₀ holds the correlations of an ErrorCovariance, and each row of L the
/// loadings on one error that the features share. The diagonal K makes up R's diagonal to 1.
class ErrorCorrelation {
 public:
  /// The squares in a column of `loadings` sum to at most 1.
  ErrorCorrelation(ErrorCovariance covariance, RowMatrix loadings);

  [[nodiscard]] RowMatrix matrix() const;
  /// For a wide table: S, where R is Sᵀ S off the diagonal.
  [[nodiscard]] RowMatrix shared() const;
  /// wᵀ R w
  [[nodiscard]] double variance_of_sum(const RowArray& weights) const;

 private:
  ErrorCovariance covariance_;
  RowMatrix loadings_;
  RowArray factors_;  // K / √diag(C); 0 for a feature that C gives no variance
  RowArray alone_;    // K² for such a feature, and otherwise 0
};

}  // namespace skillinfer::adaptive
