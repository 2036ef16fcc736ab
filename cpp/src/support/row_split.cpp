#include "support/row_split.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/simd.hpp"

namespace skillinfer {
namespace {

/// The places of the set bits among four.
struct SetBits {
  std::array<std::int32_t, 4> places{};
  std::size_t count = 0;
};

constexpr auto kSetBits = [] {
  std::array<SetBits, 16> table{};
  for (unsigned bits = 0; bits < table.size(); ++bits) {
    for (std::int32_t place = 0; place < 4; ++place) {
      if ((bits >> static_cast<unsigned>(place) & 1U) != 0)
        table[bits].places[table[bits].count++] = place;
    }
  }
  return table;
}();

/// Writes four indices whatever the bits, and returns the end of those that count.
std::int32_t* append_places(std::int32_t* to, unsigned bits, std::size_t first) {
  const SetBits& set = kSetBits[bits & 15U];
  Eigen::Array4i::Map(to) = Eigen::Array4i::Map(set.places.data()) + static_cast<int>(first);
  return to + set.count;
}

}  // namespace

// Without a branch, since masks are unpredictable. No list is ever longer than the cells read.
void RowSplit::assign(std::span<const double> row) {
  constexpr std::size_t kStep = 8;
  static_assert(kStep % simd::kDoubles == 0, "whole registers must fill a step");
  order_.resize(row.size());
  spare_.resize(row.size());
  std::int32_t* seen = order_.data();
  std::int32_t* unseen = spare_.data();
  std::size_t j = 0;
  SKILLINFER_SHORT_LOOP
  for (; j + kStep <= row.size(); j += kStep) {
    unsigned real = 0;
    for (std::size_t c = 0; c < kStep; c += simd::kDoubles) {
      const simd::Doubles cells = simd::load(&row[j + c]);
      real |= simd::true_lanes(simd::pcmp_eq(cells, cells)) << c;
    }
    seen = append_places(append_places(seen, real, j), real >> 4U, j + 4);
    unseen = append_places(append_places(unseen, ~real, j), ~real >> 4U, j + 4);
  }
  SKILLINFER_SHORT_LOOP
  for (; j < row.size(); ++j) {
    *seen = *unseen = static_cast<std::int32_t>(j);
    const int is_hole = std::isnan(row[j]) ? 1 : 0;
    seen += 1 - is_hole;
    unseen += is_hole;
  }
  n_observed_ = static_cast<std::size_t>(seen - order_.data());
  std::copy(spare_.data(), unseen, seen);
}

}  // namespace skillinfer
