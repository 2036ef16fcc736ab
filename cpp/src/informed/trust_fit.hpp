// The trust at each anchor, learnt from the trials.
#pragma once

#include "informed/retrials.hpp"

namespace skillinfer::informed {

/// A State's trust. A 90% interval reaches `reach_in_stds` standard deviations from the mean.
std::vector<double> fit_trust(const Retrials& trials, std::span<const double> weights,
                              double reach_in_stds, std::uint64_t seed, const Execution& execution);

}  // namespace skillinfer::informed
