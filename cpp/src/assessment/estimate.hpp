// An estimate of the target that rests on the random draws, and is sound whatever the model is.
#pragma once

#include <utility>
#include <vector>

#include "assessment/posterior.hpp"

namespace skillinfer::assessment {

struct Estimate {
  /// NaN without any result.
  double value = kNaN;
  /// Its error is Σ term × ξ[feature] + √own_variance × ξ, in independent standard normals. Two
  /// entities that were run on the same draw share the first kind.
  std::vector<std::pair<std::size_t, double>> terms{};
  double own_variance = 0.0;
  /// Of Student's t.
  double degrees = 1.0;
  /// What one more miss among the draws would move it by.
  double step = 0.0;
  /// The same, if a continuous feature could miss by its whole range, as a question does.
  double largest_step = 0.0;

  [[nodiscard]] double variance() const;
  /// Half the width of an interval that a normal error would need z standard deviations for.
  [[nodiscard]] double half_width(double z) const;
  /// For the sum of two estimates.
  Estimate& operator+=(const Estimate& other);
};

/// The model's prediction, corrected by the drawn features' leave-one-out residuals over their
/// chances (augmented inverse probability weighting). Each round gives such an estimate, in which
/// what was measured before it is known; the rounds are weighted by their expected precision.
/// A feature that costs more than `dearest` is never drawn, and has the model's uncertainty.
Estimate from_draws(const Posterior& posterior, const Runs& runs, double dearest);

/// The variance that the results' own standard errors give the target.
double measurement_variance(const Posterior& posterior);

}  // namespace skillinfer::assessment
