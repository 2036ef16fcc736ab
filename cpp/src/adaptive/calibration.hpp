// From the base predictions to one mean and one width, with settings learnt from the trials.
#pragma once

#include "adaptive/stack.hpp"

namespace skillinfer::adaptive {

/// A constant, the variance features, the predictors' disagreement, and the noise level.
inline constexpr std::size_t kSlopes = kVarianceFeatures + 3;

struct Blend {
  Stack stack;
  Eigen::Array<double, kSlopes, 1> slopes;

  /// Half the width of the 90% interval: exp(slopes · log standard deviations).
  [[nodiscard]] double half_width(const BasePredictions& base) const;
};

/// Fills in the state's calibration and shape.
void calibrate(std::span<const Anchor> anchors, State& state);

/// The anchors' blends, interpolated in the logarithm of the count.
Blend blend_for(std::span<const double> calibration, std::size_t n_observed);

}  // namespace skillinfer::adaptive
