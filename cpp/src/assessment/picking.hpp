// The two ways to pick an entity's next features: choosing the best, and drawing at random.
#pragma once

#include "assessment/posterior.hpp"
#include "support/random.hpp"

namespace skillinfer::assessment {

/// What a round may spend on one entity.
struct Allowance {
  /// Aimed at. A round that could buy nothing for this spends more.
  double wanted = 0.0;
  /// Never exceeded.
  double most = 0.0;
};

/// Whether a sum of costs fits, up to rounding.
inline bool fits(double cost, double limit) { return cost <= limit * (1.0 + 1e-12); }

double cost_of(const Runs& runs, const Reference& reference);

/// The features that lower the target's variance most for their cost, greedily.
Runs choose(const Posterior& posterior, const Runs& asked, Allowance allowance);

/// How far each feature is expected to miss its prediction, as a variance. It is never far below
/// the others', so that a draw stays sound where the expectation is wrong.
Eigen::VectorXd expected_misses(const Posterior& posterior);

/// A systematic sample of the features not yet asked, in the clusters' order. A feature's chance is
/// in proportion to |weight| × √(miss / cost), which is Neyman's allocation.
Runs draw(const Reference& reference, const Eigen::VectorXd& misses, const Eigen::VectorXd& costs,
          const Runs& asked, Allowance allowance, Random& random);

}  // namespace skillinfer::assessment
