// Following the table's trend beyond its rows, where a local predictor can only pull back.
//
// A row's level is its score on the first principal axis of the correlations, with variance 1. Each
// end of the table has its own slopes: those of every feature on the level, among its outer rows.
#pragma once

#include <array>

#include "adaptive/predictors/factors.hpp"

namespace skillinfer::adaptive {

/// Where a query lies relative to the table's nearer end. Distances are in units of the level.
struct Extrapolation {
  RowArray slopes;         ///< each feature's change for one unit outward, p
  double slide = 0.0;      ///< how far the query lies beyond every row, on its observed features
  double level_std = 0.0;  ///< what those features leave unknown of its level
  /// 0 well inside the table, 1 if its expected level is the outermost row's, and 2 far beyond.
  double exposure = 0.0;
};

class Trend {
 public:
  Trend() = default;
  explicit Trend(const ImputedTable& table);
  /// For a wide table. If it has no axis, it has no trend.
  Trend(const ImputedTable& table, const Factors& factors);

  /// level = weights · (x − μ). Empty if there is no trend.
  [[nodiscard]] const RowArray& weights() const { return weights_; }

  /// The query's expected level is g · (y − μ[O]). An empty g leaves it inside the table. `table`
  /// is the constructor's.
  void locate(const ImputedTable& table, const Observation& observation, std::span<const double> g,
              Extrapolation& result) const;

 private:
  struct End {
    std::vector<Index> rows;  // a sample of the table, the outermost first
    double edge = 0.0;        // that one's distance from the centre
    RowArray slopes;
  };

  /// `rows` has the table's rows, in any coordinates, and `usual` their slopes over the whole
  /// table.
  void fit_ends(const ImputedTable& table, const RowMatrix& rows, const RowArray& usual);

  RowArray weights_;
  RowArray loadings_;        // each feature's covariance with the level
  std::array<End, 2> ends_;  // the low one, then the high one
};

}  // namespace skillinfer::adaptive
