// The chance that a query has a twin in the table, from how near its neighbours are.
#pragma once

#include "adaptive/trials.hpp"

namespace skillinfer::adaptive {

/// A logistic regression on a constant and the three log distances.
using TwinSlopes = Eigen::Matrix<double, 4, 1>;

/// Tells the trials whose twins stayed in the table from those whose twins were held out with them.
/// There are as many of each, so the prior chance is a half.
TwinSlopes fit_twin_slopes(std::span<const Trial> without_twins, std::span<const Trial> with_twins);

double twin_chance(const TwinSlopes& slopes, const LogDistances& distances);

}  // namespace skillinfer::adaptive
