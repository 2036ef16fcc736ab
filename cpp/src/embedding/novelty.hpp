// How far an entity's given values lie outside what the table knows. docs/how-it-works/trust.md
// describes the tests. This is _novelty.py for one entity, without allocation; test_consumer.py
// keeps them equal.
#pragma once

#include <array>
#include <string_view>

#include "embedding/population.hpp"
#include "gaussian/whitening.hpp"
#include "linalg/cholesky.hpp"

namespace skillinfer::embedding {

/// High along each of two directions, low along each, above and below the columns' ranges, and
/// misfit. An entity is called by the first test that it fails.
inline constexpr std::size_t kNoveltyTests = 7;
using Statistics = std::array<double, kNoveltyTests>;

/// The limits are learnt at these counts of given values.
inline constexpr std::array<std::size_t, 9> kNoveltyAnchors{1, 2, 3, 5, 8, 13, 21, 34, 64};

/// What the tests know of the table. It is only read.
struct NoveltyModel {
  Gaussian gaussian;
  ColumnSummary columns;
  std::vector<double> std;  ///< NaN for a feature that does not vary, which then takes no part
  /// Σ w for two meanings of an entity's level: its mean z-score, and its first component.
  std::array<std::vector<double>, 2> loadings;
  std::array<Statistics, kNoveltyAnchors.size()> limits{};

  /// From the mean. A long tail that the table has seen counts as a short one would.
  [[nodiscard]] double deviation(std::size_t feature, double value) const;
};

/// The least noise, as a share of a feature's standard deviation.
inline constexpr double kLeastNoveltyNoise = 0.05;

/// Learns the limits from the population's own rows, and takes its Gaussian.
NoveltyModel learn_novelty(Population&& population, const Execution& execution);

struct Novelty {
  double score = 0.0;         ///< the greatest statistic, as a share of its limit
  std::string_view reason{};  ///< empty unless the score is above 1
};

/// One thread's scratch space. Only construction allocates, and the model must outlive it.
class NoveltyJudge {
 public:
  /// A given value of a feature that varies.
  struct Cell {
    std::size_t feature;
    double deviation;
    double noise;  ///< the standard deviation by which it may miss the Gaussian's own
    double above;  ///< how far it lies above its column's range; negative inside
    double below;
  };

  explicit NoveltyJudge(const NoveltyModel& model);

  /// `row` is NaN where hidden, and `noise` has each feature's standard deviation of measurement.
  [[nodiscard]] Novelty judge(std::span<const double> row, std::span<const double> noise);

  /// For cells in the order of their features. It does not read the limits.
  [[nodiscard]] Statistics statistics(std::span<const Cell> cells);

 private:
  /// Factors Σ[O, O] + diag(noise²), for the first `count` of `used_`.
  void factor(std::size_t count);

  const NoveltyModel& model_;
  std::vector<Cell> cells_;
  std::array<Cell, kMostWhitened> used_{};
  std::vector<double> block_;
  Cholesky cholesky_;
};

}  // namespace skillinfer::embedding
