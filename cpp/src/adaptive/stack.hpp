// How much each predictor counts, learnt from the trials.
#pragma once

#include "adaptive/trials.hpp"

namespace skillinfer::adaptive {

using Weights = Eigen::Matrix<double, kBasePredictors, 1>;

/// Each set of weights is non-negative and sums to 1.
struct Stack {
  Weights low_noise;
  Weights high_noise;

  [[nodiscard]] double mean(const BasePredictions& base) const;
};

Stack fit_stack(const Anchor& anchor);

}  // namespace skillinfer::adaptive
