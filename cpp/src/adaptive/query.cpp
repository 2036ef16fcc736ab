#include "adaptive/query.hpp"

#include <algorithm>

#include "adaptive/error_sum.hpp"
#include "adaptive/predictors/averages.hpp"
#include "adaptive/predictors/ridge.hpp"
#include "adaptive/predictors/vote.hpp"
#include "adaptive/twins.hpp"
#include "single/products.hpp"
#include "support/parallel.hpp"

namespace skillinfer::adaptive {
namespace {

// A feature counts half in a distance when its noise variance is this share of the mean variance.
constexpr double kNoiseTolerance = 0.3;
constexpr double kLeastDistance = 1e-4;
constexpr double kMostNoiseVariance = CentredObservation::kLargest * CentredObservation::kLargest;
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

}  // namespace

void Query::reserve(const TrainingSet& training) {
  const Index size = training.scale.size();
  const RowArray zeros = RowArray::Zero(size);
  observation_.assign(zeros, zeros);
  centred_.assign(observation_, zeros);
  metric_.resize(centred_.size());
  search_.reserve(training);
  if (training.scale.is_wide()) {
    wide_scratch_.reserve(training.plain, training.factors);
  } else {
    gaussian_.reserve(centred_.size());
  }
  level_slopes_ = posterior_ = unsupported_ = extrapolation_.slopes = zeros;
  means_.fill(zeros);
  variances_.fill(zeros);
}

void Query::start(const TrainingSet& training, const RowArray& row, const RowArray& noise,
                  Scratch& scratch, const Execution& execution) {
  training_ = &training;
  observation_.assign(row, noise);
  weigh_features();
  const double distance =
      is_wide() ? condition_on_factors(execution) : condition_on_covariance(scratch, execution);
  search_.start(training, centred_, hidden(), metric_, least_distance_);
  if (!is_wide()) search_.aim(gaussian_.alpha(), posterior_);
  log_surprise_ = 0.5 * std::log((kDegreesOfFreedom + distance) /
                                 (kDegreesOfFreedom + static_cast<double>(n_observed())));
}

void Query::weigh_features() {
  metric_.resize(n_observed());
  noise_distance_ = noise_ = log_relative_noise_ = 0.0;
  if (n_observed() == 0) return;
  const double tolerance = kNoiseTolerance * training_->mean_variance + 1e-12;
  const auto noise = observation_.noise_variances().min(kMostNoiseVariance);
  const auto weights = (noise + tolerance).inverse();
  const double total = weights.sum();
  metric_.array() = (weights / total).cast<float>();
  noise_distance_ = (weights * noise).sum() / total;
  noise_ = std::sqrt(noise_distance_);
  least_distance_ = std::max(noise_distance_, kLeastDistance);
  const double usual = (training_->variances(observed()) * metric_.array().cast<double>()).sum();
  log_relative_noise_ = 0.5 * std::log(noise_distance_ / (usual + 1e-12) + kLeastShare);
}

double Query::condition_on_covariance(Scratch& scratch, const Execution& execution) {
  const CentredTable& table = training_->centred;
  centred_.assign(observation_, table.mean);
  gaussian_.solve(table, centred_, scratch, variances_[kPosteriorVariance],
                  variances_[kPropagatedNoise], execution);
  const Block& slopes = gaussian_.slopes();
  Vector& weights = scratch.sum;
  weights.resize(slopes.cols());
  weights.array() = training_->trend.weights().cast<float>();
  level_slopes_.resize(n_features());
  for (std::size_t k = 0; k < slopes.rows(); ++k)
    level_slopes_.data()[k] = single::dot(slopes.row(k), weights.data(), slopes.stride());
  slide_into_table({level_slopes_.data(), n_observed()});

  const double distance = gaussian_.predict(table, observation_, centred_, scratch, posterior_);
  training_->overlap.unsupported_shares(table, observed(), slopes, scratch, unsupported_);
  return distance;
}

void Query::slide_into_table(std::span<const double> level_slopes) {
  auto values = observation_.values();
  double squares = 0.0;
  for (Index k = 0; k < values.size(); ++k) {
    const Index j = observed().begin()[k];
    const double allowance = kNoiseAllowance * observation_.noise[j];
    const double outside = std::clamp(std::abs(values[k] - 0.5) - 0.5 - allowance, 0.0, kFarthest);
    squares += outside * outside / std::max(training_->variances[j], kLeastColumnVariance);
    values[k] = std::clamp(values[k], -kReach - allowance, 1.0 + kReach + allowance);
  }
  overshoot_ = std::sqrt(squares / static_cast<double>(std::max<Index>(values.size(), 1)));
  training_->trend.locate(training_->plain, observation_, level_slopes, extrapolation_);
  values -= extrapolation_.slide * extrapolation_.slopes(observed());
  centred_.assign(observation_, training_->plain.mean);
}

void Query::finish(Scratch& scratch, const Execution& execution) {
  log_distances_ = {};
  if (search_.near().empty()) {
    means_.fill(posterior_);
    variances_[kVoteVariance] = variances_[kNeighbourVariance] = variances_[kPosteriorVariance];
  } else {
    means_[kPosterior] = posterior_;
    run_local_predictors(scratch, execution);
  }
  if (n_observed() > 0 && !is_wide())
    training_->mixture.predict(training_->centred, centred_, scratch, means_[kMixture], execution);

  const auto& [slopes, slide, level_std, exposure] = extrapolation_;
  const double shift = slide + kLean * exposure * level_std;
  for (RowArray& mean : means_) {
    if (is_wide()) {
      mean += shift * slopes;
      training_->scale.clip_keeping_sum(mean);
    } else {
      mean = training_->scale.clip(mean + shift * slopes);
    }
  }
  posterior_ += slide * slopes;
}

void Query::run_local_predictors(Scratch& scratch, const Execution& execution) {
  const CentredTable& table = training_->centred;
  const Neighbours near = search_.near();
  log_distances_ = {std::log(near.front().squared_distance),
                    std::log(near[std::min(kMostTwins, near.size() - 1)].squared_distance),
                    std::log(least_distance_)};
  nearest_ten(table, near, least_distance_, scratch, means_[kNearestTen]);
  likelihood_average(table, near, n_observed(), noise_distance_, scratch,
                     means_[kLikelihoodAverage]);
  if (is_wide()) {
    run_wide_predictors(near, execution);
  } else {
    run_regressions(near, scratch, execution);
  }
}

void Query::run_regressions(Neighbours near, Scratch& scratch, const Execution& execution) {
  const CentredTable& table = training_->centred;
  near_ridge(table, near, centred_, scratch, means_[kNearRidge], variances_[kNeighbourVariance],
             execution);
  wide_ridge(table, search_.wide(), centred_, scratch, means_[kWideRidge], execution);
  vote(training_->electorate(), near.first(std::min(list_size(training_->scale) / 2, near.size())),
       observation_, centred_, gaussian_.slopes(), scratch, means_[kVote],
       variances_[kVoteVariance], execution);
}

BasePredictions Query::base_predictions(Index feature) const {
  BasePredictions base{};
  for (std::size_t m = 0; m < kBasePredictors; ++m) base.means[m] = means_[m][feature];
  for (std::size_t c = 0; c < kVarianceFeatures; ++c) base.variances[c] = variances_[c][feature];
  base.log_relative_noise = log_relative_noise_;
  base.noise = noise_;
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

ErrorCovariance Query::error_covariance(const Execution& execution) {
  if (is_wide()) return wide_error_covariance();
  Gain gain;
  gain.solve(training_->plain.covariance, observed(), observation_.noise, cholesky_, execution);
  return {training_->plain, observed(), std::move(gain), search_.near()};
}

double Query::mean_correlation(const RowArray& weights, Scratch& scratch) const {
  if (is_wide()) return wide_error_covariance().mean_correlation(weights);
  return mean_error_correlation(training_->centred, observed(), gaussian_,
                                variances_[kPosteriorVariance], search_.near(), weights, scratch);
}

// A long table comes from memory, which takes many queries to repay. Each holds up to p² slopes, so
// n / 4p of them stay smaller than the table. A wide table's are too large to hold several, and
// spend little of their time searching.
std::size_t queries_per_block(const TrainingSet& training, std::size_t n_queries,
                              const Execution& execution) {
  if (training.scale.is_wide()) return 1;
  const Block& rows = training.centred.rows;
  const std::size_t most = std::clamp<std::size_t>(rows.rows() / (4 * rows.cols() + 1), 8, 256);
  const auto threads = static_cast<std::size_t>(std::max(execution.threads, 1));
  // Blocks of one size, and as many for each thread.
  const std::size_t blocks = round_up(n_queries / most + 1, most > 8 ? threads : 1);
  return std::max<std::size_t>((n_queries + blocks - 1) / blocks, 1);
}

void search(const TrainingSet& training, std::span<Query> queries, const Execution& execution) {
  for (const RowTile& tile : training.tiles) {
    if (tile.first % (64 * kTileRows) == 0) poll(execution);
    for (Query& query : queries) query.search().scan(tile);
  }
  for (Query& query : queries) query.search().finish();
}

}  // namespace skillinfer::adaptive
