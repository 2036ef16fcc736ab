// The mean and the error of each hidden cell: the calibrated stack, widened for what the trials
// cannot show, since they never leave the table.
#pragma once

#include "adaptive/calibration.hpp"
#include "adaptive/query.hpp"

namespace skillinfer::adaptive {

/// On the training set's scale, with p columns that are 0 for the observed features.
struct HiddenCells {
  RowArray mean;
  RowArray std;
  RowArray calibrated;  ///< the part of the variance that was not added for leaving the table
  /// Each error's correlation with two that are shared: one that is common to all features, and one
  /// along the trend.
  RowMatrix loadings;
};

/// Makes `first` the mixture in which `second` has this chance, by its mean and std. The loadings
/// are averaged.
void mix(HiddenCells& first, const HiddenCells& second, double chance);

/// One thread's. Only its construction allocates.
class CellEstimator {
 public:
  /// Both must outlive it.
  CellEstimator(const TrainingSet& training, const Calibration& calibration);

  /// `query` is finished. The result is overwritten by the next call.
  HiddenCells& estimate(const Query& query);

 private:
  void estimate(const Query& query, const Blend& blend, HiddenCells& cells);
  /// The stack's means and the calibrated variances of the hidden features.
  void apply(const Query& query, const Blend& blend, HiddenCells& cells);

  const TrainingSet& training_;
  const Calibration& calibration_;
  RowArray prior_mean_;
  std::vector<std::uint8_t> is_informed_;  // for each block of features
  Regressors regressors_;
  HiddenCells cells_;
  HiddenCells with_twin_;
};

}  // namespace skillinfer::adaptive
