// The steps of a query that differ on a wide table.
#include "adaptive/query.hpp"

namespace skillinfer::adaptive {
namespace {

// The rows say less of an entity at their edge. Each unit of exposure adds, in quadrature, these
// multiples of the shift's prior standard deviation, and of the errors that the factors share.
constexpr double kShiftPerExposure = 5.0;
constexpr double kSharedErrorPerExposure = 1.0;

// A neighbour's weight is (rank + offset)^−1.5, or (distance + offset)^−4.
constexpr double kRankOffset = 5.0;
constexpr double kDistanceOffset = 0.5;
// The ridge penalties. Beside all the factors, the neighbours have less left to explain.
constexpr double kEvenPenalty = 8.0;
constexpr double kRankedPenalty = 12.0;
constexpr double kLocalPenalty = 3.0;

}  // namespace

double Query::condition_on_factors(const Execution& execution) {
  wide_scratch_.posterior.solve(training_->factors, observation_, execution);
  const RowArray& weights = training_->trend.weights();
  const Index count = weights.size() > 0 ? observation_.size() : 0;
  level_slopes_.resize(n_features());
  if (count > 0) wide_scratch_.posterior.slopes_of(weights, level_slopes_.head(count));
  slide_into_table({level_slopes_.data(), static_cast<std::size_t>(count)});
  wide_scratch_.posterior.set_prior(factor_variances(), execution);
  unsupported_.setZero(n_features());
  return wide_scratch_.posterior.predict(training_->plain.mean, observation_, posterior_,
                                         variances_[kPosteriorVariance],
                                         variances_[kPropagatedNoise]);
}

PerFactor Query::factor_variances() const {
  const Index n_axes = training_->factors.n_axes();
  PerFactor variances = PerFactor::Ones(n_axes + 1);
  variances[n_axes] += std::pow(kShiftPerExposure * extrapolation_.exposure, 2);
  return variances;
}

void Query::run_wide_predictors(Neighbours near, const Execution& execution) {
  const Factors& factors = training_->factors;
  auto& [posterior, ridge, spreads] = wide_scratch_;
  ridge.assign(training_->plain, factors, near, observation_, posterior.whitening(), execution);
  const Index count = std::ssize(near);
  const PerNeighbour ranks = PerNeighbour::LinSpaced(count, 0.0, static_cast<double>(count - 1));
  const PerNeighbour by_rank = (ranks + kRankOffset).rsqrt().cube();
  const PerNeighbour distances = ridge.distances();
  const double nearest = distances.minCoeff() + kDistanceOffset;
  const PerNeighbour by_distance = (nearest / (distances + kDistanceOffset)).square().square();

  // Two regressions lean on all the factors, and two only on the first axis and the shift.
  PerFactor variances = factor_variances();
  ridge.predict(PerNeighbour::Ones(count), kEvenPenalty, variances, means_[kWideRidge], execution);
  ridge.predict(by_rank, kRankedPenalty, variances, means_[kVote], execution);
  for (Index a = 1; a < factors.n_axes(); ++a) variances[a] = 0.0;
  ridge.predict(by_rank, kLocalPenalty, variances, means_[kNearRidge], execution);
  ridge.predict(by_distance, kLocalPenalty, variances, means_[kMixture], execution);

  // An average of rows misses the query's level by little in any cell, but by much in their sum.
  posterior.correct(observation_, means_[kNearestTen]);
  posterior.correct(observation_, means_[kLikelihoodAverage]);

  RowArray& unexplained = variances_[kVoteVariance];
  spreads.measure(training_->plain, factors, near, variances_[kNeighbourVariance], unexplained);
  unexplained += (variances_[kPosteriorVariance] - posterior.specific()).max(0.0);
}

ErrorCovariance Query::wide_error_covariance() const {
  const double widening = std::hypot(1.0, kSharedErrorPerExposure * extrapolation_.exposure);
  return {wide_scratch_.posterior.shared() * widening, wide_scratch_.posterior.specific()};
}

}  // namespace skillinfer::adaptive
