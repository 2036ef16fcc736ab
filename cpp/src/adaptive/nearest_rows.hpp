// The nearest rows among those that a search has offered so far, found without a branch on any
// comparison of two distances.
//
// Distances are compared at 13 significant bits, and of two equal ones the earlier row wins. Rows
// that are tied but for rounding are thus chosen alike in any order of the columns.
#pragma once

#include <bit>
#include <vector>

#include "adaptive/predictors/centred.hpp"

namespace skillinfer::adaptive {

class NearestRows {
 public:
  /// The longest list.
  static constexpr std::size_t kMostRows = 128;

  /// Starts a list of `size` rows, out of `candidates`. It allocates only if either is a new most.
  void reset(std::size_t size, std::size_t candidates);

  /// A row this far away, or farther, cannot make the list.
  [[nodiscard]] float bound() const { return bound_; }

  /// Offers row first + i, at distances[i] ≥ 0, for each bit i of the mask. Rows come in order.
  EIGEN_ALWAYS_INLINE void offer(const float* distances, std::size_t first, std::uint32_t mask) {
    constexpr std::uint32_t kEveryLane = ~0U >> (32 - single::kLanes);
    const auto row = static_cast<std::int32_t>(first);
    float* kept_distances = &distances_[count_];
    std::int32_t* kept_rows = &rows_[count_];
    count_ += static_cast<std::size_t>(std::popcount(mask));
    if (mask == kEveryLane) {
      Pack::at(distances).store(kept_distances);
      for (std::int32_t i = 0; i < std::int32_t{single::kLanes}; ++i) kept_rows[i] = row + i;
    } else {
      for (; mask != 0; mask &= mask - 1) {
        *kept_distances++ = distances[std::countr_zero(mask)];
        *kept_rows++ = row + std::countr_zero(mask);
      }
    }
    if (count_ >= limit_) trim();
  }

  /// Ends the search. The list is nearest first, with `added` on every distance, and distances that
  /// differ only by rounding made equal.
  void finish(double added);
  [[nodiscard]] Neighbours list() const { return list_; }

 private:
  /// Keeps the nearest rows, and a few more.
  void trim();
  void make_keys();

  std::size_t size_ = 0;
  std::size_t count_ = 0;
  std::size_t limit_ = 0;
  float bound_ = 0.0F;
  std::vector<float> distances_;
  std::vector<std::int32_t> rows_;
  std::vector<std::int32_t> keys_;  // a rounded distance's bits, with its place in the low ones
  std::vector<Neighbour> list_;
};

}  // namespace skillinfer::adaptive
