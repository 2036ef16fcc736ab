// The search for one row's neighbours, and the base predictors run on it.
#pragma once

#include <array>

#include "adaptive/shortlist.hpp"
#include "adaptive/training_set.hpp"
#include "support/row_split.hpp"

namespace skillinfer::adaptive {

/// The regressions come first.
enum BasePredictor : std::uint8_t {
  kPosterior,
  kNearRidge,
  kWideRidge,
  kVote,
  kMixture,
  kNearestTen,
  kLikelihoodAverage
};
inline constexpr std::size_t kBasePredictors = kLikelihoodAverage + 1;
inline constexpr std::size_t kRegressions = kMixture + 1;

/// The variances from which the size of one cell's error is predicted.
enum VarianceFeature : std::uint8_t {
  kPosteriorVariance,
  kVoteVariance,
  kNeighbourVariance,
  kPropagatedNoise
};
inline constexpr std::size_t kVarianceFeatures = kPropagatedNoise + 1;

/// The stack's and the error model's inputs for one cell.
struct BasePredictions {
  std::array<double, kBasePredictors> means;
  std::array<double, kVarianceFeatures> variances;
  double log_relative_noise;  ///< of the noise against the observed features' spread
  double noise;               ///< the observations' typical standard deviation
};

/// Used in three steps, so that a block of queries can share each tile of rows in the cache.
class Query {
 public:
  /// `noise` holds standard deviations. Both are on the training set's scale.
  void start(const TrainingSet& training, const RowArray& row, const RowArray& noise,
             const Execution& execution);
  void search_tile(Index first_row);
  void finish(const Execution& execution);

  [[nodiscard]] std::size_t n_observed() const { return split_.observed().size(); }
  [[nodiscard]] BasePredictions base_predictions(Index feature) const;
  /// After the search: the errors' covariance, between the posterior's and the neighbours'.
  [[nodiscard]] RowMatrix error_covariance();

 private:
  /// gain = (Σ[O, O] + noise²)⁻¹ Σ[O, :]
  void solve_gain(const RowMatrix& covariance, const RowArray& noise, const Execution& execution);
  /// Each neighbour of a wide table costs more, so there are fewer.
  [[nodiscard]] std::size_t list_size() const { return row_.size() <= 64 ? 128 : 64; }
  [[nodiscard]] bool adds_nothing(Index row) const;

  // The local predictors, in neighbours.cpp.
  void run_local_predictors(const Execution& execution);
  RowArray regress(std::span<const Neighbour> rows, double ridge, double global_share,
                   RowArray& spread, const Execution& execution);
  void vote(std::span<const Neighbour> rows, const Execution& execution);

  const TrainingSet* training_ = nullptr;
  RowSplit split_;
  RowArray row_;
  RowArray noise_;
  RowArray values_;  // of the observed features, as are the noise variances
  RowArray noise_variances_;
  RowArray metric_;              // the observed features' weights in a distance; they sum to 1
  double noise_distance_ = 0.0;  // what noise alone adds to a squared distance, on average
  double least_distance_ = 0.0;  // added to every squared distance
  Shortlist near_;
  Shortlist wide_;
  Cholesky cholesky_;
  RowMatrix observed_rows_;  // Σ[O, :]
  RowMatrix gain_;
  RowArray posterior_;
  std::array<RowArray, kBasePredictors> means_;
  std::array<RowArray, kVarianceFeatures> variances_;
  double log_relative_noise_ = 0.0;
};

/// Queries that share each tile.
inline constexpr std::size_t kQueriesPerBlock = 8;

/// The search step for queries that have all been started on this training set.
void search(const TrainingSet& training, std::span<Query> queries, const Execution& execution);

}  // namespace skillinfer::adaptive
