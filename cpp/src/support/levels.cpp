#include "support/levels.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/require.hpp"

namespace skillinfer {
namespace {

constexpr double kRowsPerLevel = 8.0;
constexpr double kUnseenCount = 0.5;

/// The count of this level, which is added if it is new.
double& count_of(Levels& levels, double value) {
  const auto place = std::lower_bound(levels.values.begin(), levels.values.end(), value);
  const auto index = place - levels.values.begin();
  if (place == levels.values.end() || *place != value) {
    levels.values.insert(place, value);
    levels.counts.insert(levels.counts.begin() + index, 0.0);
  }
  return levels.counts.begin()[index];
}

/// Empty if the column has more than `most` values.
Levels tally(ConstMatrix rows, std::size_t column, std::size_t most) {
  Levels levels;
  for (std::size_t i = 0; i < rows.rows; ++i) {
    if (!std::isnan(rows(i, column))) ++count_of(levels, rows(i, column));
    if (levels.values.size() > most) return {};
  }
  return levels;
}

void admit(Levels& levels, double value) {
  double& count = count_of(levels, value);
  count = std::max(count, kUnseenCount);
}

Levels with_declared(Levels levels, std::span<const double> declared) {
  if (levels.empty() || declared.size() > kMostDeclaredLevels) return {};
  for (const double value : declared) admit(levels, value);
  return levels.values.size() >= 2 && levels.values.size() <= kMostDeclaredLevels ? levels
                                                                                  : Levels{};
}

Levels with_whole_numbers(Levels levels, double lower, double upper) {
  const auto is_whole = [](double value) { return value == std::round(value); };
  if (levels.empty() || !std::all_of(levels.values.begin(), levels.values.end(), is_whole))
    return levels;
  const double first = std::min(std::ceil(lower), levels.values.front());
  const double steps = std::max(std::floor(upper), levels.values.back()) - first;
  if (steps >= static_cast<double>(kMostLevels)) return levels;
  for (int step = 0; step <= static_cast<int>(steps); ++step) admit(levels, first + step);
  return levels;
}

Levels levels_of(ConstMatrix rows, std::size_t column) {
  const Levels levels = tally(rows, column, kMostLevels);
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

std::vector<Levels> possible_levels(ConstMatrix rows, std::span<const std::vector<double>> declared,
                                    std::span<const double> lower, std::span<const double> upper) {
  require(declared.empty() || declared.size() == rows.cols,
          "the levels need an entry for each feature");
  std::vector<Levels> levels(rows.cols);
  for (std::size_t j = 0; j < rows.cols; ++j) {
    levels[j] = declared.empty() || declared[j].empty()
                    ? with_whole_numbers(levels_of(rows, j), lower[j], upper[j])
                    : with_declared(tally(rows, j, kMostDeclaredLevels), declared[j]);
  }
  return levels;
}

}  // namespace skillinfer
