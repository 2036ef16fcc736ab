// The metrics that need only a point prediction.
#pragma once

#include <optional>
#include <span>

#include "skillinfer/execution.hpp"
#include "skillinfer/view.hpp"

namespace skillinfer {

/// The first members of Scores, in their order.
inline constexpr std::size_t kPointScores = 9;
inline constexpr std::size_t kScores = 12;

/// Scores are taken on (value − offset) / scale, with NDCG's gains floored at 0. Empty for none.
struct Scaling {
  std::span<const double> offset;
  std::span<const double> scale;
};

struct ScoringFacts {
  std::size_t rows_with_negative_gain = 0;
  /// The first prediction that is not finite in a scored cell, if any.
  std::optional<std::size_t> unfinished;
};

/// Scores each prediction where the truth is not NaN. Row i of `scores` gets kScores values for
/// each prediction in turn, those past kPointScores NaN. A prediction of one row stands for every
/// row.
ScoringFacts score_points(ConstMatrix truth, std::span<const ConstMatrix> predictions,
                          Scaling scaling, Matrix scores, const Execution& execution);

/// Writes each row's RMSE and MAE on value / scale, where the truth is not NaN. A truth or a
/// prediction of one row stands for every row.
void mean_errors(ConstMatrix truth, ConstMatrix prediction, std::span<const double> scale,
                 Matrix errors);

}  // namespace skillinfer
