// Discrete columns: those with few values that recur, as ratings and yes/no answers have.
#pragma once

#include <cstddef>
#include <vector>

#include "skillinfer/view.hpp"

namespace skillinfer {

inline constexpr std::size_t kMostLevels = 11;

/// Empty for a continuous column.
struct Levels {
  std::vector<double> values;  ///< ascending
  std::vector<double> counts;

  [[nodiscard]] bool empty() const { return values.empty(); }
};

std::vector<Levels> find_levels(ConstMatrix rows);

}  // namespace skillinfer
