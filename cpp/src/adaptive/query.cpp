#include "adaptive/query.hpp"

#include <algorithm>

#include "adaptive/predictors/averages.hpp"
#include "adaptive/predictors/ridge.hpp"
#include "adaptive/predictors/vote.hpp"
#include "adaptive/twins.hpp"
#include "support/parallel.hpp"

namespace skillinfer::adaptive {
namespace {

// A feature counts half in a distance when its noise variance is this share of the mean variance.
constexpr double kNoiseTolerance = 0.3;
constexpr double kLeastDistance = 1e-4;
// Keeps the logarithm of the relative noise finite.
constexpr double kLeastShare = 1e-3;

// A given value is followed up to this many ranges outside its column. The rest only widens.
constexpr double kReach = 2.0;
// Noise may carry a value this many of its standard deviations outside the column.
constexpr double kNoiseAllowance = 2.0;
// These two keep the overshoot's square finite, and sane for a column that an inner fold empties.
constexpr double kFarthest = 1e100;
constexpr double kLeastColumnVariance = 1e-4;
constexpr double kDegreesOfFreedom = 4.0;
// An entity at the edge is likelier to lie beyond it than the table's own rows are. The mean moves
// outward by this share of the level's uncertainty, for each unit of exposure.
constexpr double kLean = 0.15;

/// Drops the last bits, so that the order of the columns cannot decide between equal distances.
double rounded(double distance) { return static_cast<float>(std::min(distance, 1e30)); }

}  // namespace

void Query::start(const TrainingSet& training, const RowArray& row, const RowArray& noise,
                  const Execution& execution) {
  training_ = &training;
  observation_.assign(row, noise);
  noise_distance_ = 0.0;
  is_training_row_ = false;
  if (n_observed() > 0) {
    const double tolerance = kNoiseTolerance * training.mean_variance + 1e-12;
    metric_ = (observation_.noise_variances + tolerance).inverse();
    metric_ /= metric_.sum();
    noise_distance_ = (metric_ * observation_.noise_variances).sum();
    least_distance_ = rounded(std::max(noise_distance_, kLeastDistance));
  }
  near_.reset(list_size());
  wide_.reset(list_size());

  const double distance =
      is_wide() ? condition_on_factors(execution) : condition_on_covariance(execution);
  log_surprise_ = 0.5 * std::log((kDegreesOfFreedom + distance) /
                                 (kDegreesOfFreedom + static_cast<double>(n_observed())));
}

double Query::condition_on_covariance(const Execution& execution) {
  const ImputedTable& plain = training_->plain;
  gain_.solve(plain.covariance, observed(), observation_.noise, cholesky_, execution);
  slide_into_table();
  gaussian_posterior(plain, observation_, gain_, posterior_, variances_[kPosteriorVariance],
                     variances_[kPropagatedNoise]);
  training_->overlap.unsupported_shares(plain.covariance, observed(), gain_, unsupported_);
  const Index count = observation_.values.size();
  RowArray whitened = RowArray::Zero(static_cast<Index>(cholesky_.padded_size()));
  whitened.head(count) = observation_.values - plain.mean(observed());
  cholesky_.solve(whitened.data());
  return whitened.head(count).square().sum();
}

void Query::slide_into_table() {
  const ImputedTable& plain = training_->plain;
  const Indices observed = observation_.features();
  RowArray& values = observation_.values;
  const RowArray allowance = kNoiseAllowance * observation_.noise(observed);
  const RowArray outside = ((values - 0.5).abs() - 0.5 - allowance).max(0.0).min(kFarthest);
  const RowArray variances = training_->variances(observed);
  const RowArray squares = outside.square() / variances.max(kLeastColumnVariance);
  overshoot_ = observed.empty() ? 0.0 : std::sqrt(squares.mean());
  values = values.max(-kReach - allowance).min(1.0 + kReach + allowance);
  if (is_wide()) {
    training_->trend.locate(plain, observation_, factor_posterior_, extrapolation_);
  } else {
    training_->trend.locate(plain, observation_, gain_, extrapolation_);
  }
  values -= extrapolation_.slide * extrapolation_.slopes(observed);
}

// A row with no real value among the hidden features would only echo the Gaussian that filled it.
// That includes the query itself, when a table is completed.
bool Query::adds_nothing(Index row) const {
  const Indices hidden = observation_.split.hidden();
  return std::none_of(hidden.begin(), hidden.end(),
                      [&](Index j) { return training_->is_real(row, j); });
}

// "Near" is the weighted mean squared gap on the observed features; "wide" adds half of that
// between a row and the whole posterior mean. A wide table has no use for the second list.
void Query::search_tile(Index first_row) {
  if (observation_.features().empty()) return;
  using Lanes = Eigen::Array<double, TrainingSet::kTileRows, 1>;
  const auto lanes = [&](const AlignedVector<double>& tiles, Index feature) {
    return Eigen::Map<const Lanes>(tiles.data() + first_row * n_features() +
                                   feature * TrainingSet::kTileRows);
  };
  Lanes near = Lanes::Constant(least_distance_);
  for (Index k = 0; k < observation_.values.size(); ++k) {
    const Index j = observation_.features().begin()[k];
    near += metric_[k] * (lanes(training_->tiles, j) - observation_.values[k]).square();
    if (training_->has_holes()) near += metric_[k] * lanes(training_->variance_tiles, j);
  }
  const bool has_second_list = !is_wide();
  if (near.minCoeff() >= std::max(near_.bound(), has_second_list ? wide_.bound() : 0.0)) return;
  Lanes wide = Lanes::Zero();
  for (Index j = 0; has_second_list && j < n_features(); ++j)
    wide += (lanes(training_->tiles, j) - posterior_[j]).square();
  wide = near + wide * (0.5 / static_cast<double>(n_features()));

  for (Index r = 0; r < std::min(TrainingSet::kTileRows, training_->plain.rows.rows() - first_row);
       ++r) {
    const bool is_near = rounded(near[r]) < near_.bound();
    const bool is_second = has_second_list && rounded(wide[r]) < wide_.bound();
    if (!is_near && !is_second) continue;
    if (adds_nothing(first_row + r)) {
      is_training_row_ |= training_->has_holes() && rounded(near[r]) == least_distance_;
      continue;
    }
    if (is_near) near_.add({rounded(near[r]), static_cast<std::size_t>(first_row + r)});
    if (is_second) wide_.add({rounded(wide[r]), static_cast<std::size_t>(first_row + r)});
  }
}

void Query::finish(const Execution& execution) {
  log_distances_ = {};
  means_.fill(posterior_);
  variances_[kVoteVariance] = variances_[kNeighbourVariance] = variances_[kPosteriorVariance];
  if (n_observed() > 0) {
    if (!is_wide())
      training_->mixture.predict(observation_, cholesky_, means_[kMixture], execution);
    const double usual = (training_->variances(observation_.features()) * metric_).sum() + 1e-12;
    log_relative_noise_ = 0.5 * std::log(noise_distance_ / usual + kLeastShare);
    if (!near_.sorted().empty()) run_local_predictors(execution);
  }
  const auto& [slopes, slide, level_std, exposure] = extrapolation_;
  const RowArray shift = (slide + kLean * exposure * level_std) * slopes;
  const Scale& scale = training_->scale;
  for (RowArray& mean : means_)
    mean = is_wide() ? scale.clip_keeping_sum(mean + shift) : scale.clip(mean + shift);
  posterior_ += slide * slopes;
}

void Query::run_local_predictors(const Execution& execution) {
  const RowMatrix& rows = training_->plain.rows;
  const Neighbours near = near_.sorted();
  log_distances_ = {std::log(near.front().squared_distance),
                    std::log(near[std::min(kMostTwins, near.size() - 1)].squared_distance),
                    std::log(least_distance_)};
  nearest_ten(rows, near, least_distance_, means_[kNearestTen]);
  likelihood_average(rows, near, n_observed(), noise_distance_, means_[kLikelihoodAverage]);
  if (is_wide()) {
    run_wide_predictors(near, execution);
  } else {
    run_regressions(near, execution);
  }
}

void Query::run_regressions(Neighbours near, const Execution& execution) {
  const RowMatrix& rows = training_->plain.rows;
  near_ridge(rows, near, observation_, cholesky_, means_[kNearRidge],
             variances_[kNeighbourVariance], execution);
  wide_ridge(rows, gain_.observed_rows, wide_.sorted(), observation_, cholesky_, means_[kWideRidge],
             execution);
  // After the wide regression, since the vote may overwrite the gain.
  vote(training_->warped(), training_->real, training_->scale.logit(),
       near.first(std::min(list_size() / 2, near.size())), observation_, gain_, cholesky_,
       means_[kVote], variances_[kVoteVariance], execution);
}

BasePredictions Query::base_predictions(Index feature) const {
  BasePredictions base{};
  for (std::size_t m = 0; m < kBasePredictors; ++m) base.means[m] = means_[m][feature];
  for (std::size_t c = 0; c < kVarianceFeatures; ++c) base.variances[c] = variances_[c][feature];
  base.log_relative_noise = log_relative_noise_;
  base.noise = std::sqrt(noise_distance_);
  base.log_surprise = log_surprise_;
  base.scarcity = training_->overlap.scarcity(feature);
  if (unsupported_[feature] > 0.0) {
    const ImputedTable& plain = training_->plain;
    const double guess =
        plain.covariance(feature, feature) + std::pow(posterior_[feature] - plain.mean[feature], 2);
    base.log_unsupported =
        0.5 * std::log1p(unsupported_[feature] * guess / base.variances[kPosteriorVariance]);
  }
  return base;
}

ErrorCovariance Query::error_covariance() {
  if (is_wide()) return wide_error_covariance();
  return {training_->plain, observation_.features(), gain_, near_.sorted()};
}

void search(const TrainingSet& training, std::span<Query> queries, const Execution& execution) {
  for (Index first = 0; first < training.plain.rows.rows(); first += TrainingSet::kTileRows) {
    if (first % 4096 == 0) poll(execution);
    for (Query& query : queries) query.search_tile(first);
  }
}

}  // namespace skillinfer::adaptive
