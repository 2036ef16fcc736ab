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

/// Each estimate's posterior under a normal prior that has the estimates' own mean and variance.
/// Without it, close entities seem far apart, and those dropped early win by their wide intervals.
/// That variance includes the estimates' errors, so it errs toward too little shrinkage.
std::vector<Estimate> shrunk_to_field(std::vector<Estimate> estimates);

}  // namespace skillinfer::assessment
