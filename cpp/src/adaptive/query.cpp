#include "adaptive/query.hpp"

#include <algorithm>

#include "support/parallel.hpp"

namespace skillinfer::adaptive {
namespace {

// A feature counts half in a distance when its noise variance is this share of the mean variance.
constexpr double kNoiseTolerance = 0.3;
constexpr double kLeastDistance = 1e-4;
// Keeps the logarithm of the relative noise finite.
constexpr double kLeastShare = 1e-3;

/// Drops the last bits, so that the order of the columns cannot decide between equal distances.
double rounded(double distance) { return static_cast<float>(std::min(distance, 1e30)); }

}  // namespace

void Query::solve_gain(const RowMatrix& covariance, const RowArray& noise,
                       const Execution& execution) {
  const Indices observed = split_.observed();
  observed_rows_ = covariance(observed, kAll);
  cholesky_.factor(view_of(covariance), observed, {noise.data(), view_of(covariance).cols},
                   execution);
  const Index count = std::ssize(observed);
  const RowMatrix inverse = as_eigen(cholesky_.invert(execution)).topLeftCorner(count, count);
  multiply_transposed(view_of(inverse), view_of(observed_rows_), gain_);
}

void Query::start(const TrainingSet& training, const RowArray& row, const RowArray& noise,
                  const Execution& execution) {
  training_ = &training;
  row_ = row;
  noise_ = noise;
  split_.assign({row_.data(), static_cast<std::size_t>(row_.size())});
  const Indices observed = split_.observed();
  values_ = row_(observed);
  noise_variances_ = noise_(observed).square();
  noise_distance_ = 0.0;
  if (!observed.empty()) {
    const double tolerance = kNoiseTolerance * training.plain.covariance.diagonal().mean() + 1e-12;
    metric_ = (noise_variances_ + tolerance).inverse();
    metric_ /= metric_.sum();
    noise_distance_ = (metric_ * noise_variances_).sum();
    least_distance_ = rounded(std::max(noise_distance_, kLeastDistance));
  }
  near_.reset(list_size());
  wide_.reset(list_size());

  const ImputedTable& plain = training.plain;
  solve_gain(plain.covariance, noise_, execution);
  posterior_ = plain.mean;
  RowArray& variance = variances_[kPosteriorVariance] = plain.covariance.diagonal().transpose();
  variances_[kPropagatedNoise].setZero(row_.size());
  for (Index k = 0; k < gain_.rows(); ++k) {
    const auto gain = gain_.row(k).array();
    posterior_ += (values_[k] - plain.mean[observed.begin()[k]]) * gain;
    variance -= gain * observed_rows_.row(k).array();
    variances_[kPropagatedNoise] += noise_variances_[k] * gain.square();
  }
  variance = variance.max(1e-12);
}

// A row with no real value among the hidden features would only echo the Gaussian that filled it.
// That includes the query itself, when a table is completed.
bool Query::adds_nothing(Index row) const {
  const Indices hidden = split_.hidden();
  return std::none_of(hidden.begin(), hidden.end(),
                      [&](Index j) { return training_->is_real(row, j); });
}

// "Near" is the weighted mean squared gap on the observed features; "wide" adds half of that
// between a row and the whole posterior mean.
void Query::search_tile(Index first_row) {
  if (split_.observed().empty()) return;
  using Lanes = Eigen::Array<double, TrainingSet::kTileRows, 1>;
  const auto lanes = [&](const AlignedVector<double>& tiles, Index feature) {
    return Eigen::Map<const Lanes>(tiles.data() + first_row * row_.size() +
                                   feature * TrainingSet::kTileRows);
  };
  Lanes near = Lanes::Constant(least_distance_);
  for (Index k = 0; k < values_.size(); ++k) {
    const Index j = split_.observed().begin()[k];
    near += metric_[k] * (lanes(training_->tiles, j) - values_[k]).square();
    if (training_->has_holes()) near += metric_[k] * lanes(training_->variance_tiles, j);
  }
  if (near.minCoeff() >= std::max(near_.bound(), wide_.bound())) return;
  Lanes wide = Lanes::Zero();
  for (Index j = 0; j < row_.size(); ++j)
    wide += (lanes(training_->tiles, j) - posterior_[j]).square();
  wide = near + wide * (0.5 / static_cast<double>(row_.size()));

  for (Index r = 0; r < std::min(TrainingSet::kTileRows, training_->plain.rows.rows() - first_row);
       ++r) {
    const bool is_near = rounded(near[r]) < near_.bound();
    const bool is_wide = rounded(wide[r]) < wide_.bound();
    if ((!is_near && !is_wide) || adds_nothing(first_row + r)) continue;
    if (is_near) near_.add({rounded(near[r]), static_cast<std::size_t>(first_row + r)});
    if (is_wide) wide_.add({rounded(wide[r]), static_cast<std::size_t>(first_row + r)});
  }
}

void Query::finish(const Execution& execution) {
  means_.fill(posterior_);
  variances_[kVoteVariance] = variances_[kNeighbourVariance] = variances_[kPosteriorVariance];
  if (n_observed() > 0) {
    means_[kMixture] =
        training_->mixture.predict(split_.observed(), values_, noise_, cholesky_, execution);
    const RowArray variances = training_->plain.covariance.diagonal().transpose();
    const double usual = (variances(split_.observed()) * metric_).sum() + 1e-12;
    log_relative_noise_ = 0.5 * std::log(noise_distance_ / usual + kLeastShare);
    if (!near_.sorted().empty()) run_local_predictors(execution);
  }
  for (RowArray& mean : means_) mean = training_->scale.clip(mean);
}

BasePredictions Query::base_predictions(Index feature) const {
  BasePredictions base{};
  for (std::size_t m = 0; m < kBasePredictors; ++m) base.means[m] = means_[m][feature];
  for (std::size_t c = 0; c < kVarianceFeatures; ++c) base.variances[c] = variances_[c][feature];
  base.log_relative_noise = log_relative_noise_;
  base.noise = std::sqrt(noise_distance_);
  return base;
}

RowMatrix Query::error_covariance() {
  const ImputedTable& plain = training_->plain;
  RowMatrix explained;
  multiply_transposed(view_of(gain_), view_of(observed_rows_), explained);
  RowMatrix covariance = plain.covariance - explained;
  const auto rows = near_.sorted();
  const Index count = std::ssize(rows);
  if (count < 2) return covariance;
  // What the Gaussian's regression leaves unexplained in the neighbours, about their own mean.
  RowMatrix deviations(count, row_.size());
  for (Index i = 0; i < count; ++i) deviations.row(i) = plain.rows.row(row_of(rows.begin()[i]));
  deviations.rowwise() -= deviations.colwise().mean().eval();
  const RowMatrix inputs = deviations(kAll, split_.observed()).transpose();
  multiply_transposed(view_of(inputs), view_of(gain_), explained);
  deviations -= explained;
  multiply_transposed(view_of(deviations), view_of(deviations), explained);
  constexpr double kRowsOfPosterior = 64.0;
  return (kRowsOfPosterior * covariance + explained) /
         (kRowsOfPosterior + static_cast<double>(count - 1));
}

void search(const TrainingSet& training, std::span<Query> queries, const Execution& execution) {
  for (Index first = 0; first < training.plain.rows.rows(); first += TrainingSet::kTileRows) {
    if (first % 4096 == 0) poll(execution);
    for (Query& query : queries) query.search_tile(first);
  }
}

}  // namespace skillinfer::adaptive
