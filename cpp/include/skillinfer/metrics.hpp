// Scores of one entity's predictions.
#pragma once

#include <span>

namespace skillinfer {

/// What is undefined is NaN.
struct Scores {
  double cosine_similarity;
  double rmse;
  double mae;
  double mse;
  double pearson_r;
  double r_squared;
  double spearman_rho;
  double precision_at_5;
  double ndcg_at_5;
  double calibration_coverage;  ///< of the central 90% interval
  double mean_log_likelihood;
  double crps;
};

/// Scores the cells whose truth is not NaN. The last three scores treat each prediction as a
/// Gaussian, and are NaN if `std` is empty.
Scores score(std::span<const double> truth, std::span<const double> prediction,
             std::span<const double> std = {});

}  // namespace skillinfer
