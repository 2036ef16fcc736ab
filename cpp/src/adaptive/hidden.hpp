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

/// `query` is finished. `std_per_half_width` belongs to the errors' shape.
HiddenCells estimate_hidden(const TrainingSet& training, const Query& query, const Blend& blend,
                            double std_per_half_width);

/// The mean and std of the mixture in which `second` has this chance. The loadings are averaged.
HiddenCells mix(const HiddenCells& first, const HiddenCells& second, double chance);

}  // namespace skillinfer::adaptive
