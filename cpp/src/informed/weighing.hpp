// Which sources count, and how much. Each in turn must pass two tests on a sample of the trials:
//
// 1. An entity's own value serves better than that of another held-out entity, beyond chance. If
//    the source says nothing of the scores, the two are exchangeable.
// 2. With its best weight, it lowers the error that the sources before it left.
#pragma once

#include "informed/retrials.hpp"

namespace skillinfer::informed {

/// A State's weights. `features` is what `compare_features` gave. A sparse table's trials are left
/// kriged as those weights ask.
std::vector<double> weigh_sources(Retrials& trials, const Sources& sources, bool is_sparse,
                                  const FloatMatrix& features, std::uint64_t seed,
                                  const Execution& execution);

}  // namespace skillinfer::informed
