// The distribution of a cell that was given. The other cells may correct it within its noise, but
// never overrule it.
#pragma once

#include "support/levels.hpp"

namespace skillinfer::adaptive {

struct Estimate {
  double mean;
  double std;
};

/// With s the posterior's shift from the given value and σ > 0 the noise, the posterior has the
/// weight 1 / (1 + (s / 2σ)⁴) against the measurement alone, so the mean moves by under 1.14 σ. If
/// the given value is one of the `levels`, the mean is that of this Gaussian's density on them.
Estimate reconcile(Estimate given, Estimate posterior, const Levels& levels);

}  // namespace skillinfer::adaptive
