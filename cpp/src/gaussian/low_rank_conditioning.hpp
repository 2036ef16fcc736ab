// What conditioning.hpp does, for a prior in low-rank form.
#pragma once

#include "skillinfer/gaussian.hpp"
#include "support/patterns.hpp"

namespace skillinfer {

/// The body of condition_patterns, which has checked the arguments.
void condition_low_rank(GaussianView prior, ConstMatrix observed, std::span<const double> noise,
                        const Patterns& patterns, bool hidden_only, Matrix mean, Matrix std,
                        const Execution& execution);

/// The joint posterior of one row, inflated.
LowRank low_rank_posterior(GaussianView prior, std::span<const double> row,
                           std::span<const double> noise, const Execution& execution);

/// The standard deviations of weighted sums under that posterior, without building it.
///
/// observed  N × K
/// weights   T × K
/// std       N × T
void low_rank_combined_std(GaussianView prior, ConstMatrix observed, std::span<const double> noise,
                           ConstMatrix weights, Matrix std, const Execution& execution);

}  // namespace skillinfer
