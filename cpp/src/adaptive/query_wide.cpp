// The steps of a query that differ on a wide table.
#include "adaptive/predictors/dual_ridge.hpp"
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
  factor_posterior_.solve(training_->factors, observation_, execution);
  slide_into_table();
  factor_posterior_.set_prior(factor_variances(), execution);
  unsupported_.setZero(n_features());
  return factor_posterior_.predict(training_->plain.mean, observation_, posterior_,
                                   variances_[kPosteriorVariance], variances_[kPropagatedNoise]);
}

Eigen::ArrayXd Query::factor_variances() const {
  const Index n_axes = training_->factors.n_axes();
  Eigen::ArrayXd variances = Eigen::ArrayXd::Ones(n_axes + 1);
  variances[n_axes] += std::pow(kShiftPerExposure * extrapolation_.exposure, 2);
  return variances;
}

void Query::run_wide_predictors(Neighbours near, const Execution& execution) {
  const Factors& factors = training_->factors;
  const DualRidge ridge(training_->plain, factors, near, observation_,
                        factor_posterior_.whitening(), execution);
  const Index count = std::ssize(near);
  const Eigen::ArrayXd ranks =
      Eigen::ArrayXd::LinSpaced(count, 0.0, static_cast<double>(count - 1));
  const Eigen::ArrayXd by_rank = (ranks + kRankOffset).rsqrt().cube();
  const Eigen::ArrayXd distances = ridge.distances() + kDistanceOffset;
  const Eigen::ArrayXd by_distance = (distances.minCoeff() / distances).square().square();

  // Two regressions lean on all the factors, and two only on the first axis and the shift.
  Eigen::ArrayXd variances = factor_variances();
  ridge.predict(Eigen::ArrayXd::Ones(count), kEvenPenalty, variances, cholesky_, means_[kWideRidge],
                execution);
  ridge.predict(by_rank, kRankedPenalty, variances, cholesky_, means_[kVote], execution);
  for (Index a = 1; a < factors.n_axes(); ++a) variances[a] = 0.0;
  ridge.predict(by_rank, kLocalPenalty, variances, cholesky_, means_[kNearRidge], execution);
  ridge.predict(by_distance, kLocalPenalty, variances, cholesky_, means_[kMixture], execution);

  // An average of rows misses the query's level by little in any cell, but by much in their sum.
  factor_posterior_.correct(observation_, means_[kNearestTen]);
  factor_posterior_.correct(observation_, means_[kLikelihoodAverage]);

  RowArray& unexplained = variances_[kVoteVariance];
  local_spreads(training_->plain, factors, near, variances_[kNeighbourVariance], unexplained);
  unexplained += (variances_[kPosteriorVariance] - factor_posterior_.specific()).max(0.0);
}

ErrorCovariance Query::wide_error_covariance() const {
  const double widening = std::hypot(1.0, kSharedErrorPerExposure * extrapolation_.exposure);
  return {factor_posterior_.shared() * widening, factor_posterior_.specific()};
}

}  // namespace skillinfer::adaptive
