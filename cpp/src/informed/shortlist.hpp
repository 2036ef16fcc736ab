// The nearest rows among those that a search has offered so far.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "neighbours/nearest.hpp"
#include "support/constants.hpp"

namespace skillinfer::informed {

class Shortlist {
 public:
  void reset(std::size_t size) {
    rows_.clear();
    size_ = size;
    bound_ = kInfinity;
  }

  /// A row this far away, or farther, cannot make the list.
  [[nodiscard]] double bound() const { return bound_; }

  void add(Neighbour neighbour) {
    rows_.push_back(neighbour);
    if (rows_.size() >= 3 * size_) trim();
  }

  /// Nearest first.
  std::span<const Neighbour> sorted() {
    trim();
    std::sort(rows_.begin(), rows_.end());
    return rows_;
  }

 private:
  void trim() {
    if (rows_.size() <= size_) return;
    std::nth_element(rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(size_) - 1,
                     rows_.end());
    rows_.resize(size_);
    bound_ = rows_.back().squared_distance;
  }

  std::vector<Neighbour> rows_;
  std::size_t size_ = 0;
  double bound_ = kInfinity;
};

}  // namespace skillinfer::informed
