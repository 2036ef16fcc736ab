// Conditioning of a single row when V = L⁻¹ Σ[O, :] fits in the cache.
//
// It solves for every column, observed ones too. That costs more arithmetic than Conditioner, but
// reads Σ's rows as they lie, and L comes for free: L[i, k] = V[k, O[i]]. Both round alike.
#pragma once

#include "linalg/cholesky.hpp"

namespace skillinfer {

class Sweep {
 public:
  /// Whether it beats solving for `n_targets` gathered columns.
  static bool is_faster(std::size_t n_observed, std::size_t n_targets, std::size_t n_features) {
    return n_features >= kPanel && n_observed * n_features <= 16384 && 2 * n_targets >= n_features;
  }

  /// Writes every feature's posterior mean and variance.
  void condition(std::span<const double> prior_mean, ConstMatrix covariance, Indices observed,
                 std::span<const double> row, std::span<const double> noise, double* mean,
                 double* variance);

 private:
  /// Solves for the first kBlock of `features`, and has the next ones' rows of Σ fetched.
  void solve_rows(ConstMatrix covariance, Indices features, std::size_t first_row,
                  std::span<const double> noise);

  AlignedVector<double> v_;
  AlignedVector<double> z_;
  AlignedVector<double> block_;  // four rows of −L, as Cholesky keeps them
};

}  // namespace skillinfer
