// Wild cells: the odd value that lies many times its column's range from all the others, as a code
// for "missing" or a slip of unit does.
#pragma once

#include <vector>

#include "skillinfer/view.hpp"

namespace skillinfer::adaptive {

/// A column's least and greatest value that is not wild; infinite on a side that has no wild one.
struct Fence {
  double lower;
  double upper;

  [[nodiscard]] bool excludes(double value) const { return value < lower || value > upper; }
};

/// Of a column's n ≥ 5 values, the outermost at each end may be wild: one, two from n = 10, and
/// 1% from n = 300. They are if a gap of 6 (1 + (8 / n)²) times the others' range sets them apart.
std::vector<Fence> find_fences(ConstMatrix rows);

}  // namespace skillinfer::adaptive
