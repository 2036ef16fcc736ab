// Choosing the few features that say most about the rest.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "skillinfer/execution.hpp"
#include "skillinfer/gaussian.hpp"
#include "skillinfer/view.hpp"

namespace skillinfer {

struct SelectionOptions {
  /// The most features to choose, the required ones included.
  std::size_t count = std::numeric_limits<std::size_t>::max();
  /// The most that they may cost. With a budget, gain is weighed against cost.
  double budget = std::numeric_limits<double>::infinity();
  /// One for each feature; needed with a budget. A NaN cost is unknown, and never affordable.
  std::span<const double> costs{};
  /// The features that may be chosen; empty for all.
  std::span<const std::size_t> candidates{};
  /// Features that the plan starts with.
  std::span<const std::size_t> required{};
  /// The standard deviation of each feature's measurement; empty for none.
  std::span<const double> noise{};
  /// The objective is the summed variance of these linear combinations, one to a row ...
  ConstMatrix targets{};
  /// ... or, without targets, of the features times these factors; empty for ones.
  std::span<const double> weights{};
  /// Improve on the greedy choice by swaps and by other first picks.
  bool swaps = true;
};

struct Plan {
  std::vector<std::size_t> features;  ///< the required ones, then the most informative first
  std::vector<double> variance_left;  ///< after each step, as a share of the objective's start
};

Plan select(ConstMatrix covariance, const SelectionOptions& options,
            const Execution& execution = {});
/// By the prior's covariance, in either form. Its mean and inflation are not read.
Plan select(GaussianView prior, const SelectionOptions& options, const Execution& execution = {});

}  // namespace skillinfer
