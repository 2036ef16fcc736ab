#include "ranks.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "simd.hpp"

namespace skillinfer {
namespace {

constexpr std::size_t kLanes = 48;
// Counting is quadratic but has no branches, and beats sorting up to about this length.
constexpr std::size_t kLongestCounted = 1024;

}  // namespace

void Ranks::assign(std::span<const double> values, double low, double high) {
  below_.resize(round_up(values.size(), kLanes));
  example_.resize(values.size());
  if (values.size() > kLongestCounted) {
    sort(values);
  } else {
    count_coarsely(values, low, high);
  }
  if (count_ties(values)) return;
  split_false_ties(values);
  count_ties(values);
}

// Compares 16-bit keys, four times as many to a register as doubles. The map to keys is monotone,
// so its only error is a tie between values that are merely close.
void Ranks::count_coarsely(std::span<const double> values, double low, double high) {
  const double steps = 65000.0 / (high - low);
  keys_.assign(below_.size(), 0);
  if (std::isfinite(steps) && steps > 0.0) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto step = static_cast<std::int32_t>((values[i] - low) * steps);
      keys_[i] = static_cast<std::int16_t>(step - 32500);
    }
  }
  for (std::size_t first = 0; first < keys_.size(); first += kLanes) {
    std::array<std::int16_t, kLanes> mine{};
    std::array<std::int16_t, kLanes> count{};
    std::copy_n(&keys_[first], kLanes, mine.begin());
    for (const std::int16_t other : std::span(keys_).first(values.size())) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        count[lane] = static_cast<std::int16_t>(count[lane] + (other < mine[lane] ? 1 : 0));
      }
    }
    std::copy(count.begin(), count.end(), &below_[first]);
  }
}

void Ranks::sort(std::span<const double> values) {
  order_.resize(values.size());
  std::iota(order_.begin(), order_.end(), std::size_t{0});
  std::sort(order_.begin(), order_.end(),
            [&](std::size_t a, std::size_t b) { return values[a] < values[b]; });
  std::size_t first_equal = 0;
  for (std::size_t place = 0; place < order_.size(); ++place) {
    if (values[order_[place]] != values[order_[first_equal]]) first_equal = place;
    below_[order_[place]] = static_cast<std::int32_t>(first_equal);
  }
}

bool Ranks::count_ties(std::span<const double> values) {
  tied_.assign(values.size(), 0);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto count = static_cast<std::size_t>(below_[i]);
    ++tied_[count];
    example_[count] = values[i];
  }
  std::size_t unequal = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    unequal += example_[static_cast<std::size_t>(below_[i])] != values[i] ? 1 : 0;
  }
  return unequal == 0;
}

void Ranks::split_false_ties(std::span<const double> values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto count = static_cast<std::size_t>(below_[i]);
    if (example_[count] != values[i]) example_[count] = kNaN;
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isnan(example_[static_cast<std::size_t>(below_[i])])) continue;
    const double value = values[i];
    below_[i] = static_cast<std::int32_t>(
        std::count_if(values.begin(), values.end(), [value](double x) { return x < value; }));
  }
}

}  // namespace skillinfer
