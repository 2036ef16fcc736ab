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
  double range;  ///< of the feature in the fold's training rows
  bool is_discrete;
  bool is_binary;
};

/// The sum of all of an entity's hidden cells. Its count is 0 if it was not taken.
struct TrialTotal {
  std::array<double, kBasePredictors> errors{};
  double count = 0.0;
  double correlation = 0.0;  ///< the mean one between the cells' errors, as the query expects it
};

/// One entity.
struct Trial {
  std::vector<TrialCell> cells;  ///< a sample of the hidden ones
  TrialTotal total;
  LogDistances distances;
};

/// The trials with about this many observed features. Errors are calibrated at each such count.
struct Anchor {
  double count;
  double n_rows;  ///< that the trials were drawn from, with twins counted once
  std::vector<Trial> trials;
};

struct Trials {
  std::vector<Anchor> anchors;
  /// The same trials with each row's twins left in the table. Empty unless twins are common.
  std::vector<Anchor> with_twins;
};

/// `filled` holds the same rows with their holes filled.
Trials run_trials(const Scale& scale, const RowMatrix& rows, const RowMatrix& filled,
                  std::span<const std::int64_t> groups, std::uint64_t seed,
                  const Execution& execution);

}  // namespace skillinfer::adaptive
