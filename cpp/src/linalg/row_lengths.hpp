// How much of all the features each one explains, under Σ = diag(d) + F Fᵀ.
#pragma once

#include <vector>

#include "skillinfer/execution.hpp"
#include "skillinfer/low_rank.hpp"

namespace skillinfer {

/// The diagonal of Σ diag(weights) Σ. The weights must not be negative.
std::vector<double> squared_row_lengths(LowRankView covariance, std::span<const double> weights,
                                        const Execution& execution);

}  // namespace skillinfer
