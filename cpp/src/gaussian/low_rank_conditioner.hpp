// Gaussian conditioning on one observed set O of m features, for Σ = diag(d) + F Fᵀ of rank r.
//
// That is x = μ + F u + ε, with u standard normal. Given the observations, u has a mean û and a
// covariance S. A hidden feature has the mean μ + f · û and the variance d + fᵀ S f. An observed
// one keeps the share t = noise² / (d + noise²) of that: its mean is t (μ + f · û) + (1 − t) y, and
// its variance t d + t² fᵀ S f. An observation that Cholesky would skip is skipped here too.
#pragma once

#include <vector>

#include "linalg/cholesky.hpp"
#include "linalg/low_rank.hpp"

namespace skillinfer {

class LowRankConditioner {
 public:
  /// `noise` holds a standard deviation for every feature. The arguments must outlive the calls
  /// that follow. It costs m r min(m, r).
  void factor(std::span<const double> mean, LowRankView covariance, Indices observed,
              std::span<const double> noise, const Execution& execution);

  /// û, for a row with values at O.
  [[nodiscard]] Eigen::VectorXd latent_mean(std::span<const double> row) const;

  /// One feature's posterior mean, from that row and its û. It costs r.
  [[nodiscard]] double mean(std::size_t feature, std::span<const double> row,
                            const Eigen::VectorXd& latent) const;

  /// Writes posterior variances at the targets' own places. Each costs r min(m, r / 2).
  void variances(Indices targets, double* variance);

  /// The posterior variance of a weighted sum of all the features. It costs r for each weight.
  [[nodiscard]] double combined_variance(std::span<const double> weights);

  /// The joint posterior of all the features, of the same rank.
  [[nodiscard]] LowRank joint();

 private:
  enum class Route : std::uint8_t {
    kFew,    // S = I − Bᵀ B, with B = L⁻¹ F[O] and L Lᵀ = Σ[O, O] + noise²
    kMany,   // S = (I + F[O]ᵀ E⁻¹ F[O])⁻¹, with E = d + noise²
    kExact,  // S = Rᵀ R by Potter's updates, where E is too small to divide by
  };

  [[nodiscard]] double error(std::size_t j) const {
    return covariance_.diagonal[j] + noise_[j] * noise_[j];
  }
  [[nodiscard]] std::size_t rank() const { return covariance_.factor.cols; }
  void factor_few();
  void factor_many();
  void factor_exact();
  /// For each column f of `panel_`, one of squared length fᵀ S f, or with kFew fᵀ (I − S) f.
  std::span<const double> transform();

  std::span<const double> mean_;
  LowRankView covariance_;
  Indices observed_;
  std::span<const double> noise_;
  const Execution* execution_ = nullptr;
  Route route_ = Route::kFew;
  std::vector<std::size_t> used_;  // O, less what was skipped
  std::vector<double> kept_;       // t for each feature; 1 for one that is not used
  std::vector<double> gains_;      // B: a row for each used observation, unless kMany ...
  std::vector<double> pivots_;     // ... and its L[k, k]²
  Cholesky cholesky_;
  PanelProduct product_;
  AlignedVector<double> panel_;
  AlignedVector<double> result_;
};

}  // namespace skillinfer
