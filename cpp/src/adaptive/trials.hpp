// Inner validation: the predictors tried on training rows that they were not fitted on.
#pragma once

#include "adaptive/base_predictions.hpp"
#include "adaptive/scale.hpp"

namespace skillinfer::adaptive {

/// Standard deviations of noise, as shares of a feature's range. Each has its own stack weights.
inline constexpr double kLowNoise = 0.02;
inline constexpr double kHighNoise = 0.1;

struct TrialCell {
  BasePredictions base;
  double truth;
  bool is_discrete;
  bool is_binary;
};

/// One entity's hidden cells.
using Trial = std::vector<TrialCell>;

/// The trials with about this many observed features. Errors are calibrated at each such count.
struct Anchor {
  double count;
  std::size_t n_rows;  ///< that the trials were drawn from
  std::vector<Trial> trials;
};

std::vector<Anchor> run_trials(const Scale& scale, const RowMatrix& rows,
                               std::span<const std::int64_t> groups, std::uint64_t seed,
                               const Execution& execution);

}  // namespace skillinfer::adaptive
