// The search for one row's neighbours, and the base predictors run on it.
#pragma once

#include <array>

#include "adaptive/base_predictions.hpp"
#include "adaptive/joint.hpp"
#include "adaptive/predictors/posterior.hpp"
#include "adaptive/search.hpp"
#include "adaptive/wide_scratch.hpp"

namespace skillinfer::adaptive {

/// Used in three steps, so that a block of queries can share each tile of rows in the cache.
class Query {
 public:
  /// After this, no step allocates for this training set.
  void reserve(const TrainingSet& training);

  /// `noise` holds standard deviations. Both are on the training set's scale.
  void start(const TrainingSet& training, const RowArray& row, const RowArray& noise,
             Scratch& scratch, const Execution& execution);
  [[nodiscard]] Search& search() { return search_; }
  void finish(Scratch& scratch, const Execution& execution);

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
  /// The observations' typical standard deviation.
  [[nodiscard]] double noise() const { return noise_; }
  [[nodiscard]] const Extrapolation& extrapolation() const { return extrapolation_; }
  /// After the search: whether this is one of the table's own rows, with its holes hidden.
  [[nodiscard]] bool is_training_row() const { return search_.is_training_row(); }
  [[nodiscard]] const LogDistances& log_distances() const { return log_distances_; }
  /// How far the given values lie outside their columns: the root mean square of their z-scores'.
  [[nodiscard]] double overshoot() const { return overshoot_; }
  /// After the search: the errors' covariance, between the posterior's and the neighbours'.
  [[nodiscard]] ErrorCovariance error_covariance(const Execution& execution);
  /// Its mean_correlation alone, for weights that are 0 on the observed features.
  [[nodiscard]] double mean_correlation(const RowArray& weights, Scratch& scratch) const;

 private:
  [[nodiscard]] Index n_features() const { return observation_.noise.size(); }
  [[nodiscard]] bool is_wide() const { return training_->scale.is_wide(); }
  void weigh_features();
  /// Moves the observed values back along the trend to the table's edge. `finish` moves the
  /// predictions out again.
  void slide_into_table(std::span<const double> level_slopes);
  /// Slides the query, runs the posterior, and returns the squared Mahalanobis distance.
  double condition_on_covariance(Scratch& scratch, const Execution& execution);
  void run_local_predictors(Scratch& scratch, const Execution& execution);
  void run_regressions(Neighbours near, Scratch& scratch, const Execution& execution);

  // Their counterparts for a wide table, in query_wide.cpp.
  double condition_on_factors(const Execution& execution);
  void run_wide_predictors(Neighbours near, const Execution& execution);
  [[nodiscard]] ErrorCovariance wide_error_covariance() const;
  /// The factors' prior variances.
  [[nodiscard]] PerFactor factor_variances() const;

  const TrainingSet* training_ = nullptr;
  Observation observation_;
  CentredObservation centred_;
  Vector metric_;                // the observed features' weights in a distance; they sum to 1
  double noise_distance_ = 0.0;  // what noise alone adds to a squared distance, on average
  double noise_ = 0.0;           // its root
  double least_distance_ = 0.0;  // added to every squared distance
  Search search_;
  Cholesky cholesky_;
  RowArray level_slopes_;  // room for the trend's g
  Posterior gaussian_;
  WideScratch wide_scratch_;  // in its place, for a wide table
  RowArray posterior_;
  std::array<RowArray, kBasePredictors> means_;
  std::array<RowArray, kVarianceFeatures> variances_;
  double log_relative_noise_ = 0.0;
  Extrapolation extrapolation_;
  RowArray unsupported_;
  LogDistances log_distances_;
  double overshoot_ = 0.0;
  double log_surprise_ = 0.0;
};

/// How many of a batch's queries share each tile. It is at least 1, and changes no result.
std::size_t queries_per_block(const TrainingSet& training, std::size_t n_queries,
                              const Execution& execution);

/// The search step for queries that have all been started on this training set.
void search(const TrainingSet& training, std::span<Query> queries, const Execution& execution);

}  // namespace skillinfer::adaptive
