// The metrics that need a predictive distribution.
#pragma once

#include <span>

#include "skillinfer/execution.hpp"
#include "skillinfer/view.hpp"

namespace skillinfer {

/// A value for each cell, NaN where the truth is.
template <class View>
struct CellScores {
  View covered;  ///< 1 inside the central 90% interval, else 0
  View log_likelihood;
  View crps;
};

/// A std of 0 is a point mass: its CRPS is the absolute error, and its log density infinite.
void score_gaussian_cells(ConstMatrix truth, ConstMatrix mean, ConstMatrix std,
                          CellScores<Matrix> cells, const Execution& execution);

/// Writes each row's three means, over the cells whose truth is not NaN, as they would be on
/// value / scale. `log_shift` is what that adds to each feature's log likelihood.
void average_cell_scores(ConstMatrix truth, CellScores<ConstMatrix> cells,
                         std::span<const double> scale, std::span<const double> log_shift,
                         Matrix means, const Execution& execution);

/// The same means for Gaussians, without keeping each cell's scores.
void average_gaussian_scores(ConstMatrix truth, ConstMatrix mean, ConstMatrix std,
                             std::span<const double> scale, Matrix means,
                             const Execution& execution);

}  // namespace skillinfer
