// Near twins: rows that are far nearer to each other than to any other, as repeated runs are.
#pragma once

#include <span>
#include <vector>

#include "linalg/dense.hpp"
#include "skillinfer/execution.hpp"

namespace skillinfer::adaptive {

inline constexpr std::size_t kMostTwins = 16;

/// For each of `rows`, which have no holes, the first row of its set of twins; itself if it has
/// none.
///
/// Only the twins of the `candidates` are sought. With d₁ ≤ d₂ ≤ … a row's distances to its 16
/// nearest, they are the first m for the largest m at which d[m + 1] > 2.5 √(d[m]² + resolution²).
/// `resolution` is the step of a discrete feature, so that rows which agree by chance are no twins.
std::vector<Index> find_twins(const RowMatrix& rows, std::span<const Index> candidates,
                              double resolution, const Execution& execution);

}  // namespace skillinfer::adaptive
