#include "scores/ranks.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "support/simd.hpp"

namespace skillinfer {
namespace {

// Six registers of keys, or three with AVX-512.
constexpr std::size_t kLanes = sizeof(simd::Doubles) <= 16 ? 48 : 96;
// Counting is quadratic but has no branches, and beats sorting up to about this length.
constexpr std::size_t kLongestCounted = 1024;

}  // namespace

void Ranks::assign(std::span<const double> values, double low, double high) {
  below_.resize(round_up(values.size(), kLanes));
  up_to_.resize(below_.size());
  if (values.size() > kLongestCounted) {
    sort(values);
  } else {
    count_coarsely(values, low, high);
  }
  std::size_t total = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    total += static_cast<std::uint32_t>(below_[i]);
    up_to_[i] = below_[i] + 1;
  }
  // Each pair that is not tied adds one to the counts.
  if (total < values.size() * (values.size() - 1) / 2) settle_ties(values);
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

// Values that share a count are chained together, and only those chains are looked at again.
void Ranks::settle_ties(std::span<const double> values) {
  latest_.assign(values.size(), -1);
  earlier_.resize(values.size());
  order_.resize(values.size() + 1);
  const double* value = values.data();
  std::int32_t* below = below_.data();
  std::int32_t* earlier = earlier_.data();
  std::size_t n_chains = 0;
  for (std::int32_t i = 0; i < std::ssize(values); ++i) {
    const std::int32_t before = earlier[i] = std::exchange(latest_.data()[below[i]], i);
    order_[n_chains] = static_cast<std::size_t>(below[i]);
    n_chains += before >= 0 && earlier[before] < 0 ? 1 : 0;
  }
  for (const std::size_t count : std::span(order_).first(n_chains)) {
    const std::int32_t last = latest_[count];
    std::int32_t length = 0;
    bool all_equal = true;
    for (std::int32_t i = last; i >= 0; i = earlier[i], ++length)
      all_equal &= value[i] == value[last];
    for (std::int32_t i = last; i >= 0; i = earlier[i]) {
      std::int32_t larger = 0;
      for (std::int32_t other = all_equal ? -1 : last; other >= 0; other = earlier[other]) {
        below[i] += value[other] < value[i] ? 1 : 0;
        larger += value[other] > value[i] ? 1 : 0;
      }
      up_to_.data()[i] = static_cast<std::int32_t>(count) + length - larger;
    }
  }
}

}  // namespace skillinfer
