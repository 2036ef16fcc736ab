// The table behind an assessment, with its target and its costs.
#pragma once

#include <cstdint>
#include <span>

#include "skillinfer/view.hpp"

namespace skillinfer::assessment {

/// Each span has a value for each feature, but `groups`, which has one for each row or is empty.
struct Table {
  ConstMatrix rows;
  std::span<const double> weights;  ///< of the target
  std::span<const double> costs;    ///< NaN for a feature that cannot be run
  std::span<const std::int64_t> groups;
};

}  // namespace skillinfer::assessment
