// Discrete columns: those with few values that recur, as ratings and yes/no answers have.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "skillinfer/view.hpp"

namespace skillinfer {

/// A column with more values is continuous, unless its levels are declared.
inline constexpr std::size_t kMostLevels = 11;
inline constexpr std::size_t kMostDeclaredLevels = 32;

/// Empty for a continuous column.
struct Levels {
  std::vector<double> values;  ///< ascending
  std::vector<double> counts;

  [[nodiscard]] bool empty() const { return values.empty(); }
};

std::vector<Levels> find_levels(ConstMatrix rows);

/// The same, with the levels that are possible though no row has them, each worth half a row.
///
/// `declared` holds each column's levels, or is empty. A column with some is discrete whatever its
/// count of rows. Any other discrete column of whole numbers gains the whole numbers between its
/// bounds, if that makes at most kMostLevels.
std::vector<Levels> possible_levels(ConstMatrix rows, std::span<const std::vector<double>> declared,
                                    std::span<const double> lower, std::span<const double> upper);

}  // namespace skillinfer
