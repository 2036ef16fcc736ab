// Each entity's chance of being the best.
#pragma once

#include <vector>

#include "assessment/estimate.hpp"
#include "support/random.hpp"

namespace skillinfer::assessment {

/// By simulating the estimates' errors, shared ones included. Exact ties split a win, and an entity
/// without an estimate gets NaN.
std::vector<double> chances_of_best(const std::vector<Estimate>& estimates, Random random,
                                    const Execution& execution);

/// How many standard deviations of their difference the first estimate leads the second by.
double lead(const Estimate& first, const Estimate& second);

}  // namespace skillinfer::assessment
