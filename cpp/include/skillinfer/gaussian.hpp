// The Gaussian model of a population: fitting it, and conditioning a batch of entities on it.
//
// An entity's K true values are x ~ N(μ, Σ). A measurement of feature j is y[j] = x[j] + e[j], with
// an independent error e[j] ~ N(0, noise[j]²). This is Python's method "kalman". Bounds are neither
// checked nor applied.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "skillinfer/execution.hpp"
#include "skillinfer/low_rank.hpp"
#include "skillinfer/view.hpp"

namespace skillinfer {

/// A Gaussian in someone else's memory. Nothing writes through it, so threads may share it.
struct GaussianView {
  std::span<const double> mean;  ///< (K) μ
  /// (K, K) Σ, stored whole. It must be symmetric and positive semidefinite, which is not checked.
  ConstMatrix covariance;
  /// (K) A factor on each posterior variance, for the error of the estimate; empty for ones.
  std::span<const double> inflation{};
  /// Σ in low-rank form. It is read only if `covariance` has no data.
  LowRankView low_rank{};

  /// Whether Σ is taken from `low_rank`.
  [[nodiscard]] bool is_low_rank() const {
    return covariance.data == nullptr && !low_rank.diagonal.empty();
  }
  /// Σ[feature, feature], in either form. The index is not checked.
  [[nodiscard]] double variance(std::size_t feature) const {
    return is_low_rank() ? low_rank.variance(feature) : covariance(feature, feature);
  }
};

/// A fitted Gaussian, which owns its memory. A constant feature has variance 0. So has a feature
/// with no value, whose mean is NaN.
struct Gaussian {
  std::vector<double> mean;        ///< (K) μ
  std::vector<double> covariance;  ///< (K, K) Σ, row-major; may be empty for a wide table
  std::vector<double> inflation;   ///< (K) after EM, 1 + 2 / n for a feature with n values; else 1
  double shrinkage = 0.0;          ///< the weight of the shrinkage target, from 0 to 1
  std::size_t iterations = 0;      ///< of EM; 0 for a complete table
  bool converged = true;           ///< false if EM stopped at `max_iterations`
  LowRank low_rank{};              ///< the covariance of a wide table; empty for any other

  /// The view lasts until this object is destroyed, or its vectors are resized or assigned.
  operator GaussianView() const {
    const double* cells = covariance.empty() ? nullptr : covariance.data();
    return {mean, {cells, mean.size(), mean.size()}, inflation, low_rank};
  }
};

/// How Σ is estimated from a complete table of N rows. With D the diagonal matrix of the columns'
/// standard deviations (divisor N), and C their correlations,
///
///   kLedoitWolf  Σ = D ((1 − s) C + s I) D, where s is Ledoit and Wolf's (2004) shrinkage
///   kSample      Σ = D C D × N / (N − 1)
enum class Estimator : std::uint8_t { kLedoitWolf, kSample };

struct FitOptions {
  /// For a complete table. One with holes is always fitted by regularised expectation-maximisation.
  Estimator estimator = Estimator::kLedoitWolf;
  /// The most steps of that EM. Reaching it is no error: see Gaussian::converged.
  std::size_t max_iterations = 1000;
  /// Whether a wide table of up to kMostDenseFeatures gets `covariance` beside `low_rank`. The
  /// matrix takes 8 K² bytes, and is then what the other functions use.
  bool dense = true;
};

/// Estimates μ and Σ from a table. It allocates, and the result does not refer to `rows`.
///
/// @param rows  (N, K) the known entities, NaN in the holes
/// @throws std::invalid_argument if N or K is 0, or a cell is infinite or too large to square
Gaussian fit(ConstMatrix rows, const FitOptions& options = {}, const Execution& execution = {});

/// The usual measurement noise, noise[j] = 0.05 √Σ[j, j], in a new vector of (K).
///
/// @throws std::invalid_argument if a low-rank form's sizes differ, or its diagonal is unsound
std::vector<double> default_noise(GaussianView prior);

/// Writes the posterior of every feature of every entity. For a row with the values y at the
/// features O, and A = Σ[O, O] + diag(noise[O]²),
///
///   mean = μ + Σ[:, O] A⁻¹ (y − μ[O])
///   std² = inflation × diag(Σ − Σ[:, O] A⁻¹ Σ[O, :])
///
/// That holds for the observed features too, except that one whose noise or prior variance is 0
/// gets its given value and its noise. An exact value that earlier ones determine tells nothing of
/// the other features. Rows with the same O share one factorisation. It allocates scratch space.
///
/// @param prior     of K features, in either form
/// @param observed  (N, K) the entities' values, NaN where hidden
/// @param noise     (K) each measurement's standard deviation; 0 for an exact one
/// @param mean      (N, K) written
/// @param std       (N, K) written
/// @throws std::invalid_argument if the shapes differ, a value is infinite, or a noise is negative
///         or not finite. If `execution.poll` throws, the results are left partly written.
///
/// Aliasing: `mean` and `std` must overlap neither each other nor any input. In particular a batch
/// cannot be completed in place, since `observed` is read again after `mean` is written.
void condition(GaussianView prior, ConstMatrix observed, std::span<const double> noise, Matrix mean,
               Matrix std, const Execution& execution = {});

}  // namespace skillinfer
