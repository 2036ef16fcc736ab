// Scores of one entity's predictions.
#pragma once

#include <span>

namespace skillinfer {

/// Over the n scored cells, with t the truth, p the prediction and σ its standard deviation. What
/// is undefined is NaN, as a correlation with a constant is. Cells count alike whatever their
/// units, so put features on one scale first.
struct Scores {
  double cosine_similarity;     ///< t · p / (‖t‖ ‖p‖); NaN if n = 1
  double rmse;                  ///< √mse, in the unit of t
  double mae;                   ///< ∑ |p − t| / n, in the unit of t
  double mse;                   ///< ∑ (p − t)² / n
  double pearson_r;             ///< the correlation of t and p
  double r_squared;             ///< 1 − ∑ (p − t)² / ∑ (t − mean(t))²
  double spearman_rho;          ///< the correlation of their ranks, with ties averaged
  double precision_at_5;        ///< the share of t's top five in p's; NaN if n ≤ 5
  double ndcg_at_5;             ///< of p's order, with t as gains; NaN if one is negative
  double calibration_coverage;  ///< the share with |t − p| ≤ 1.645 σ, a 90% interval
  double mean_log_likelihood;   ///< the mean of log N(t; p, σ²)
  double crps;                  ///< the mean of ∫ (Φ((x − p) / σ) − [x ≥ t])² dx
};

/// Scores the cells whose truth is not NaN. The last three scores treat each prediction as a
/// Gaussian, and are NaN if `std` is empty. The first nine are NaN if a scored value is not finite.
/// It allocates scratch space. The arguments are only read, so they may alias each other.
///
/// @param truth       (K) NaN for a cell that is not to be scored, such as one that was given
/// @param prediction  (K)
/// @param std         (K) or empty. 0 is a point mass. That none is negative is not checked.
/// @throws std::invalid_argument if the lengths differ
Scores score(std::span<const double> truth, std::span<const double> prediction,
             std::span<const double> std = {});

}  // namespace skillinfer
