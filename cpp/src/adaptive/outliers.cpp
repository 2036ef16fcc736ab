#include "adaptive/outliers.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "support/columns.hpp"
#include "support/constants.hpp"

namespace skillinfer::adaptive {
namespace {

constexpr std::ptrdiff_t kLeastValues = 5;
// In ranges of the other values. Among percentages, 999 is nine ranges away.
constexpr double kWildGap = 6.0;
// The range of this many values is so uncertain that the gap must be twice as wide.
constexpr double kFewValues = 8.0;

double most_wild(double count) {
  return std::max(count < 10.0 ? 1.0 : 2.0, std::floor(count / 100.0));
}

/// A wild value leaves the others less than a sixth of the column's range. Counting the values on
/// both sides of such a band clears most columns without sorting them.
std::vector<bool> find_spread_out(ConstMatrix rows) {
  const ColumnSummary summary = summarize_columns(rows, {});
  std::vector<double> lower(rows.cols);
  std::vector<double> upper(rows.cols);
  for (std::size_t j = 0; j < rows.cols; ++j) {
    const double half_band = 0.5 * (summary.max[j] - summary.min[j]) / kWildGap;
    lower[j] = summary.mean[j] - half_band;
    upper[j] = summary.mean[j] + half_band;
  }
  std::vector<double> below(rows.cols);
  std::vector<double> above(rows.cols);
  for (std::size_t i = 0; i < rows.rows; ++i) {
    const double* row = rows.row(i).data();
    for (std::size_t j = 0; j < rows.cols; ++j) {
      below[j] += row[j] < lower[j] ? 1.0 : 0.0;
      above[j] += row[j] > upper[j] ? 1.0 : 0.0;
    }
  }
  std::vector<bool> is_spread_out(rows.cols);
  for (std::size_t j = 0; j < rows.cols; ++j)
    is_spread_out[j] = std::min(below[j], above[j]) > most_wild(summary.count[j]);
  return is_spread_out;
}

Fence fence_of(std::vector<double>& values) {
  Fence fence{-kInfinity, kInfinity};
  const std::ptrdiff_t count = std::ssize(values);
  if (count < kLeastValues) return fence;
  const auto most = static_cast<std::ptrdiff_t>(most_wild(static_cast<double>(count)));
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
  std::vector fences(rows.cols, Fence{-kInfinity, kInfinity});
  const std::vector<bool> is_spread_out = find_spread_out(rows);
  std::vector<double> values;
  for (std::size_t j = 0; j < rows.cols; ++j) {
    if (is_spread_out[j]) continue;
    values.clear();
    for (std::size_t i = 0; i < rows.rows; ++i) {
      if (!std::isnan(rows(i, j))) values.push_back(rows(i, j));
    }
    fences[j] = fence_of(values);
  }
  return fences;
}

}  // namespace skillinfer::adaptive
