// The Gaussian model of a population: fitting it, and conditioning a batch of entities on it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "skillinfer/execution.hpp"
#include "skillinfer/low_rank.hpp"
#include "skillinfer/view.hpp"

namespace skillinfer {

struct GaussianView {
  std::span<const double> mean;
  ConstMatrix covariance;
  /// A factor on each feature's posterior variance, for the error of the estimate; empty for ones.
  std::span<const double> inflation{};
  /// Read only if `covariance` has no data.
  LowRankView low_rank{};

  [[nodiscard]] bool is_low_rank() const {
    return covariance.data == nullptr && !low_rank.diagonal.empty();
  }
  /// Σ[feature, feature], in either form.
  [[nodiscard]] double variance(std::size_t feature) const {
    return is_low_rank() ? low_rank.variance(feature) : covariance(feature, feature);
  }
};

/// A constant feature has variance 0. So has a feature with no value, whose mean is NaN.
struct Gaussian {
  std::vector<double> mean;
  std::vector<double> covariance;  ///< row-major; may be empty for a wide table
  std::vector<double> inflation;
  double shrinkage = 0.0;      ///< the weight of the shrinkage target, from 0 to 1
  std::size_t iterations = 0;  ///< of EM; 0 for a complete table
  bool converged = true;
  LowRank low_rank{};  ///< the covariance of a wide table; empty for any other

  operator GaussianView() const {
    const double* cells = covariance.empty() ? nullptr : covariance.data();
    return {mean, {cells, mean.size(), mean.size()}, inflation, low_rank};
  }
};

enum class Estimator : std::uint8_t { kLedoitWolf, kSample };

struct FitOptions {
  /// For a complete table. One with holes is always fitted by regularised EM.
  Estimator estimator = Estimator::kLedoitWolf;
  std::size_t max_iterations = 1000;
  /// Whether a wide table of up to kMostDenseFeatures gets `covariance` beside `low_rank`.
  bool dense = true;
};

/// Fits the rows, entities × features. Every function here throws std::invalid_argument on bad
/// input.
Gaussian fit(ConstMatrix rows, const FitOptions& options = {}, const Execution& execution = {});

/// The usual measurement noise: 5% of each feature's standard deviation.
std::vector<double> default_noise(GaussianView prior);

/// Writes the posterior mean and standard deviation of every feature of every row of `observed`.
/// `noise` is each feature's measurement standard deviation. Rows that observe the same features
/// share one factorisation.
void condition(GaussianView prior, ConstMatrix observed, std::span<const double> noise, Matrix mean,
               Matrix std, const Execution& execution = {});

}  // namespace skillinfer
