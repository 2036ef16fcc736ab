#include "adaptive/outliers.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "support/constants.hpp"

namespace skillinfer::adaptive {
namespace {

constexpr std::ptrdiff_t kLeastValues = 5;
// In ranges of the other values. Among percentages, 999 is nine ranges away.
constexpr double kWildGap = 6.0;
// The range of this many values is so uncertain that the gap must be twice as wide.
constexpr double kFewValues = 8.0;

Fence fence_of(std::vector<double>& values) {
  Fence fence{-kInfinity, kInfinity};
  const std::ptrdiff_t count = std::ssize(values);
  if (count < kLeastValues) return fence;
  const std::ptrdiff_t most = std::max<std::ptrdiff_t>(count < 10 ? 1 : 2, count / 100);
  const auto low = values.begin();
  const auto high = values.rbegin();
  std::partial_sort(low, low + most + 2, values.end());
  const double inner_low = low[most + 1];
  std::partial_sort(high, high + most + 2, values.rend() - most - 1, std::greater());
  // A column of one value and a few exceptions has no range to judge them by.
  if (count >= 10 && high[most + 1] == inner_low) return fence;
  const double range = high[most] - low[most];
  const double gap = kWildGap * (1.0 + std::pow(kFewValues / static_cast<double>(count), 2));
  for (std::ptrdiff_t i = 1; i <= most && range > 0.0; ++i) {
    if (low[i] - low[i - 1] > gap * (high[most] - low[i])) fence.lower = low[i];
    if (high[i - 1] - high[i] > gap * (high[i] - low[most])) fence.upper = high[i];
  }
  return fence;
}

}  // namespace

std::vector<Fence> find_fences(ConstMatrix rows) {
  std::vector<Fence> fences;
  std::vector<double> values;
  for (std::size_t j = 0; j < rows.cols; ++j) {
    values.clear();
    for (std::size_t i = 0; i < rows.rows; ++i) {
      if (!std::isnan(rows(i, j))) values.push_back(rows(i, j));
    }
    fences.push_back(fence_of(values));
  }
  return fences;
}

}  // namespace skillinfer::adaptive
