// How much each predictor counts, learnt from the trials.
#pragma once

#include "adaptive/trials.hpp"

namespace skillinfer::adaptive {

using Weights = Eigen::Matrix<double, kMembers, 1>;

/// Each set of weights is non-negative and sums to 1.
struct Stack {
  Weights quiet;
  Weights loud;

  [[nodiscard]] double mean(const Opinions& opinions) const;
};

Stack fit_stack(const Anchor& anchor);

}  // namespace skillinfer::adaptive
