#include "support/levels.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace skillinfer {
namespace {

constexpr double kRowsPerLevel = 8.0;

Levels levels_of(ConstMatrix rows, std::size_t column) {
  Levels levels;
  for (std::size_t i = 0; i < rows.rows; ++i) {
    const double value = rows(i, column);
    if (std::isnan(value)) continue;
    const auto place = std::lower_bound(levels.values.begin(), levels.values.end(), value);
    const auto index = place - levels.values.begin();
    if (place == levels.values.end() || *place != value) {
      if (levels.values.size() == kMostLevels) return {};
      levels.values.insert(place, value);
      levels.counts.insert(levels.counts.begin() + index, 0.0);
    }
    ++levels.counts.begin()[index];
  }
  const double count = std::accumulate(levels.counts.begin(), levels.counts.end(), 0.0);
  const auto size = static_cast<double>(levels.values.size());
  return size >= 2 && count >= kRowsPerLevel * size ? levels : Levels{};
}

}  // namespace

std::vector<Levels> find_levels(ConstMatrix rows) {
  std::vector<Levels> levels(rows.cols);
  for (std::size_t j = 0; j < rows.cols; ++j) levels[j] = levels_of(rows, j);
  return levels;
}

}  // namespace skillinfer
