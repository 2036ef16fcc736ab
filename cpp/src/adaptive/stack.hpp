// How much each predictor counts, learnt from the trials.
#pragma once

#include "adaptive/trials.hpp"

namespace skillinfer::adaptive {

using Weights = Eigen::Matrix<double, kBasePredictors, 1>;

/// Each set of weights is non-negative and sums to 1.
struct Stack {
  Weights low_noise;
  Weights high_noise;

  /// For observations with this typical standard deviation.
  [[nodiscard]] Weights weights(double noise) const;
  [[nodiscard]] double mean(const BasePredictions& base) const {
    return weights(base.noise).dot(Weights(base.means.data()));
  }
};

Stack fit_stack(const Anchor& anchor);

/// Falls from 1 as the noise passes the trials' highest. The Gaussian posterior takes over there.
double trust_in_trials(double noise);

}  // namespace skillinfer::adaptive
