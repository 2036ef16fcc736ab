// Choosing the few features that say most about the rest.
//
// Measuring a set S of the K features leaves the covariance
//
//   P = Σ − Σ[:, S] (Σ[S, S] + diag(noise[S]²))⁻¹ Σ[S, :]
//
// whatever the values turn out to be. The objective to lower is trace(T P Tᵀ) for targets T, and
// otherwise ∑ⱼ weights[j]² P[j, j].
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "skillinfer/execution.hpp"
#include "skillinfer/gaussian.hpp"
#include "skillinfer/view.hpp"

namespace skillinfer {

/// The arrays are only read, and only during the call, so any of them may alias any other.
struct SelectionOptions {
  /// The most features to choose, the required ones included.
  std::size_t count = std::numeric_limits<std::size_t>::max();
  /// The most that they may cost, in the unit of `costs`. Gain is then weighed against cost.
  double budget = std::numeric_limits<double>::infinity();
  /// (K) Needed with a budget, and unused without. A NaN cost is unknown, and never affordable.
  std::span<const double> costs{};
  /// The indices of the features that may be chosen; empty for all.
  std::span<const std::size_t> candidates{};
  /// The indices of those that the plan starts with, each once. They need not be candidates.
  std::span<const std::size_t> required{};
  /// (K) Each measurement's standard deviation. Empty means exact values, not default_noise().
  std::span<const double> noise{};
  /// (M, K) T: each row holds the weights of a sum of features that is to be known well; or empty.
  ConstMatrix targets{};
  /// (K) Factors on the features, such as 1 / range; empty for ones. Unused if there are targets.
  std::span<const double> weights{};
  /// Whether to improve on the greedy choice by swaps and by other first picks.
  bool swaps = true;
};

/// It owns its memory. Both vectors have an entry for each chosen feature.
struct Plan {
  std::vector<std::size_t> features;  ///< the required ones, then by gain, or gain for cost
  std::vector<double> variance_left;  ///< the objective after each, as a share of its start
};

/// Chooses greedily, and then by swaps, so the plan is good but not certainly the best. The same
/// arguments give the same plan. Σ is taken as known, where Python's `select` discounts features
/// that few rows have. It allocates, and with a matrix it runs on one thread.
///
/// @param covariance  (K, K) Σ, symmetric and stored whole
/// @throws std::invalid_argument if a size or an index does not fit, the budget or a cost is
///         negative, a budget has no costs, or the required features exceed the count or the budget
Plan select(ConstMatrix covariance, const SelectionOptions& options,
            const Execution& execution = {});
/// The same, by the prior's covariance, in either form. Its mean and inflation are not read.
Plan select(GaussianView prior, const SelectionOptions& options, const Execution& execution = {});

}  // namespace skillinfer
