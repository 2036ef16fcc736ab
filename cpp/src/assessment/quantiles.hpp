// Critical values: for one look at the data, for few draws, and for repeated looks.
#pragma once

#include <span>

namespace skillinfer::assessment {

/// The z with P(|Z| ≤ z) = level.
double normal_bound(double level);

/// The value that Student's t exceeds as often as a standard normal exceeds z ≥ 0.
double student_quantile(double z, double degrees);

/// The bound on |Z| at the last of some looks at growing data (Lan and DeMets' error spending).
/// `information` is the inverse variance at each look, and `spent` the chance that each look, and
/// no earlier one, wrongly excludes the truth.
double repeated_bound(std::span<const double> information, std::span<const double> spent);

}  // namespace skillinfer::assessment
