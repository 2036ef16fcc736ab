// Inner validation: the predictors tried on training rows that they were not fitted on.
#pragma once

#include <memory>

#include "adaptive/base_predictions.hpp"
#include "adaptive/training_set.hpp"

namespace skillinfer::adaptive {

/// Standard deviations of noise, as shares of a feature's range. Each has its own stack weights.
inline constexpr double kLowNoise = 0.02;
inline constexpr double kHighNoise = 0.1;

struct TrialCell {
  BasePredictions base;
  Index feature;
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

/// The rows that some trials were fitted on.
struct Fold {
  std::vector<Index> rows;
  TrainingSet training;
};

/// What it takes to put a trial to another predictor.
struct TrialSetting {
  std::shared_ptr<const Fold> fold;
  Index row = 0;
  RowArray observed;  ///< NaN where hidden
  double noise = 0.0;
  double exposure = 0.0;
  double overshoot = 0.0;
};

/// One entity.
struct Trial {
  std::vector<TrialCell> cells;  ///< a sample of the hidden ones
  TrialTotal total;
  LogDistances distances;
  TrialSetting setting;  ///< empty unless the plan keeps it
};

/// The trials with about this many observed features. Errors are calibrated at each such count.
struct Anchor {
  double count;
  double n_rows;  ///< that the trials were drawn from, with twins counted once
  std::vector<Trial> trials;
  bool gives_shape = true;        ///< whether the errors' shape is learnt from these trials
  std::uint64_t number = 0;       ///< among all anchors, whether or not the others are tried
  std::uint64_t first_trial = 0;  ///< likewise
};

struct Trials {
  std::vector<Anchor> anchors;
  /// The same trials with each row's twins left in the table. Empty unless twins are common.
  std::vector<Anchor> with_twins;
  /// For a wide table, the scale of the sample of features that the folds and the cells refer to.
  std::unique_ptr<const Scale> sampled;
};

struct TrialPlan {
  std::span<const std::int64_t> groups;  ///< a number for each row, or empty
  std::uint64_t seed = 0;
  bool keeps_settings = false;
  CountRange counts{};  ///< of the scale's features
};

/// `filled` holds the same rows with their holes filled.
Trials run_trials(const Scale& scale, const RowMatrix& rows, const RowMatrix& filled,
                  const TrialPlan& plan, const Execution& execution);

}  // namespace skillinfer::adaptive
