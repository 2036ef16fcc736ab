// The search for one row's neighbours, and the base predictors run on it.
#pragma once

#include <array>

#include "adaptive/base_predictions.hpp"
#include "adaptive/joint.hpp"
#include "adaptive/predictors/posterior.hpp"
#include "adaptive/shortlist.hpp"
#include "adaptive/training_set.hpp"

namespace skillinfer::adaptive {

/// Used in three steps, so that a block of queries can share each tile of rows in the cache.
class Query {
 public:
  /// `noise` holds standard deviations. Both are on the training set's scale.
  void start(const TrainingSet& training, const RowArray& row, const RowArray& noise,
             const Execution& execution);
  void search_tile(Index first_row);
  void finish(const Execution& execution);

  [[nodiscard]] std::size_t n_observed() const { return observation_.features().size(); }
  [[nodiscard]] Indices observed() const { return observation_.features(); }
  [[nodiscard]] Indices hidden() const { return observation_.split.hidden(); }
  [[nodiscard]] BasePredictions base_predictions(Index feature) const;
  [[nodiscard]] double mean(std::size_t predictor, Index feature) const {
    return means_[predictor][feature];
  }
  /// The Gaussian posterior's mean, not clipped to the bounds.
  [[nodiscard]] double posterior(Index feature) const { return posterior_[feature]; }
  [[nodiscard]] double posterior_variance(Index feature) const {
    return variances_[kPosteriorVariance][feature];
  }
  [[nodiscard]] const Extrapolation& extrapolation() const { return extrapolation_; }
  /// After the search: whether this is one of the table's own rows, with its holes hidden.
  [[nodiscard]] bool is_training_row() const { return is_training_row_; }
  [[nodiscard]] const LogDistances& log_distances() const { return log_distances_; }
  /// How far the given values lie outside their columns: the root mean square of their z-scores'.
  [[nodiscard]] double overshoot() const { return overshoot_; }
  /// The errors' covariance, between the posterior's and the neighbours'. Call it after the search
  /// and before finish, in which the vote may overwrite the gain.
  [[nodiscard]] ErrorCovariance error_covariance();

 private:
  [[nodiscard]] Index n_features() const { return observation_.noise.size(); }
  [[nodiscard]] bool is_wide() const { return training_->scale.is_wide(); }
  /// With more features each neighbour costs more, so there are fewer. On a wide table they stand
  /// in for the covariance.
  [[nodiscard]] std::size_t list_size() const { return n_features() <= 64 || is_wide() ? 128 : 64; }
  [[nodiscard]] bool adds_nothing(Index row) const;
  /// Moves the observed values back along the trend to the table's edge. `finish` moves the
  /// predictions out again.
  void slide_into_table();
  /// Slides the query, runs the posterior, and returns the squared Mahalanobis distance.
  double condition_on_covariance(const Execution& execution);
  void run_local_predictors(const Execution& execution);
  void run_regressions(Neighbours near, const Execution& execution);

  // Their counterparts for a wide table, in query_wide.cpp.
  double condition_on_factors(const Execution& execution);
  void run_wide_predictors(Neighbours near, const Execution& execution);
  [[nodiscard]] ErrorCovariance wide_error_covariance() const;
  /// The factors' prior variances.
  [[nodiscard]] Eigen::ArrayXd factor_variances() const;

  const TrainingSet* training_ = nullptr;
  Observation observation_;
  RowArray metric_;              // the observed features' weights in a distance; they sum to 1
  double noise_distance_ = 0.0;  // what noise alone adds to a squared distance, on average
  double least_distance_ = 0.0;  // added to every squared distance
  Shortlist near_;
  Shortlist wide_;
  Cholesky cholesky_;
  Gain gain_;
  FactorPosterior factor_posterior_;  // in its place, for a wide table
  RowArray posterior_;
  std::array<RowArray, kBasePredictors> means_;
  std::array<RowArray, kVarianceFeatures> variances_;
  double log_relative_noise_ = 0.0;
  Extrapolation extrapolation_;
  RowArray unsupported_;
  LogDistances log_distances_;
  bool is_training_row_ = false;
  double overshoot_ = 0.0;
  double log_surprise_ = 0.0;
};

/// Queries that share each tile.
inline constexpr std::size_t kQueriesPerBlock = 8;

/// A wide table's queries are too large to hold several, and spend little of their time searching.
inline std::size_t queries_per_block(const TrainingSet& training) {
  return training.scale.is_wide() ? 1 : kQueriesPerBlock;
}

/// The search step for queries that have all been started on this training set.
void search(const TrainingSet& training, std::span<Query> queries, const Execution& execution);

}  // namespace skillinfer::adaptive
