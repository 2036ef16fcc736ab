// The adaptive method: several predictors, stacked and calibrated on inner held-out rows.
// docs/how-it-works/methods.md describes it.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "skillinfer/low_rank.hpp"
#include "support/columns.hpp"
#include "support/levels.hpp"

namespace skillinfer::adaptive {

/// The training table. Only construction reads it.
struct Table {
  ConstMatrix rows;
  const ColumnSummary& summary;
  std::span<const double> lower;
  std::span<const double> upper;
  /// Each feature's declared levels, none where it has none; or empty.
  std::span<const std::vector<double>> levels{};
  /// Whether to model it by factors, with no matrix of features × features.
  bool is_wide = false;
};

/// All that is learnt, as plain arrays. With the table, it restores a model.
struct State {
  /// The scaled table's mean, then its covariance. For a wide table, only what fills its holes.
  std::vector<double> plain;
  std::vector<double> warped;  ///< the same on the logit scale; empty without bounds, or if wide
  std::vector<double> calibration;  ///< for each anchor: its count, then its Blend
  std::vector<double> shape;        ///< the error's mixture: its shares, then its widths
  /// A second calibration, for a query that has a twin in the table; empty unless twins are common.
  std::vector<double> twin_calibration;
};

/// The least and the most features that any query will have observed.
struct CountRange {
  double least = 0.0;
  double most = std::numeric_limits<double>::infinity();
};

/// Groups, a number for each row or empty, stay together in the inner folds. A narrower range of
/// `counts` spares trials, and changes no prediction inside it.
State learn(const Table& table, std::span<const std::int64_t> groups, std::uint64_t seed,
            const Execution& execution, CountRange counts = {});

class Query;
struct HiddenCells;
struct TrainingSet;
struct Workspace;

/// Changes the hidden cells of one row of a batch. Each thread calls a copy of its own.
using Revision = std::function<void(std::size_t row, const Query&, HiddenCells&, const Execution&)>;

class Model {
 public:
  Model(const Table& table, const State& state, const Execution& execution);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  ~Model();

  /// Writes each cell's mean, and the standard deviation of its continuous distribution.
  void predict(ConstMatrix observed, std::span<const double> noise, Matrix mean, Matrix scale,
               const Execution& execution, const Revision& revision = {}) const;

  /// Writes the correlations of one row's errors, unless the table is wide.
  void correlation(std::span<const double> row, std::span<const double> noise, Matrix correlation,
                   const Execution& execution) const;

  /// The same correlations, if it is.
  [[nodiscard]] LowRank low_rank_correlation(std::span<const double> row,
                                             std::span<const double> noise,
                                             const Execution& execution) const;

  /// Writes the standard deviation of each weighted sum of the features, as `correlation` and the
  /// cells' `std` give it. `weights` has a row for each sum, and `result` a column.
  void combined_std(ConstMatrix observed, std::span<const double> noise, ConstMatrix std,
                    ConstMatrix weights, Matrix result, const Execution& execution) const;

  [[nodiscard]] const TrainingSet& training() const;
  [[nodiscard]] std::span<const Levels> levels() const;
  [[nodiscard]] std::span<const double> shape() const;

 private:
  friend class Predictor;
  struct Parts;
  std::unique_ptr<const Parts> parts_;
};

/// Model::predict for one row at a time, on one thread. Only its construction allocates.
class Predictor {
 public:
  /// The model must outlive it.
  explicit Predictor(const Model& model);
  Predictor(const Predictor&) = delete;
  Predictor& operator=(const Predictor&) = delete;
  ~Predictor();

  void predict(std::span<const double> observed, std::span<const double> noise,
               std::span<double> mean, std::span<double> scale);

 private:
  const Model::Parts& model_;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace skillinfer::adaptive
