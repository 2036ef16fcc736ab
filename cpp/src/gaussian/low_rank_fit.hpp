// A Gaussian with Σ = diag(d) + F Fᵀ, from a table of N rows and K features, at a cost of K N².
//
// Column i of F is row i's deviation from the mean, times a weight. After EM, the holes are filled,
// and one more column holds the prior's common correlation.
#pragma once

#include "gaussian/covariance.hpp"

namespace skillinfer {

struct LowRankFit {
  Gaussian gaussian;  ///< with `low_rank`, and no `covariance`
  /// F[j, i] = row_weight × (rows[i, j] − mean[j]), wherever the table has a value.
  double row_weight = 0.0;
};

/// For a table of any shape. Without holes it equals the dense estimate, up to rounding.
LowRankFit fit_low_rank(ConstMatrix rows, const ColumnSummary& summary, const FitOptions& options,
                        const Execution& execution);

/// F, from the table. `rest` has the entries that the table does not give, in F's own order: those
/// at holes, and those of the columns past the N-th.
std::vector<double> rebuild_factor(ConstMatrix rows, std::span<const double> mean,
                                   double row_weight, std::span<const double> rest);

}  // namespace skillinfer
