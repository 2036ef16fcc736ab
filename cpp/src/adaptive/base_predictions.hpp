// What the base predictors give for one cell. Their formulas are in predictors/.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace skillinfer::adaptive {

/// The regressions come first. Saved stack weights are in this order. On a wide table, the four
/// after the posterior are all ridge regressions.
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
  /// ½ log((ν + m²) / (ν + k)), for k observed values at a Mahalanobis distance m: how much wider a
  /// Student t posterior with ν degrees of freedom would be for having seen them.
  double log_surprise;
  double scarcity;  ///< of the feature's values; see Overlap
  /// log of how much wider the posterior would be, were the unsupported share of it a mere guess.
  double log_unsupported;
};

/// The logarithms of a query's squared distances. All 0 if it has no neighbour.
struct LogDistances {
  double nearest = 0.0;
  double past_twins = 0.0;  ///< to the first row that is too far down the list to be a twin
  double noise = 0.0;       ///< what every distance includes
};

}  // namespace skillinfer::adaptive
