// EM for a wide table with holes, under the dense EM's prior, with Σ = diag(d) + F Fᵀ throughout.
#pragma once

#include "gaussian/low_rank_fit.hpp"

namespace skillinfer {

/// `shrinkage` is Ledoit and Wolf's for the table. The result is in the table's own units, and is
/// positive definite on the columns that vary, whether or not it converged.
LowRankFit fit_low_rank_em(const Standardised& table, const ColumnSummary& summary,
                           double shrinkage, std::size_t max_iterations,
                           const Execution& execution);

}  // namespace skillinfer
