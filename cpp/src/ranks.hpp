// Ranks with ties.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace skillinfer {

/// For each value: how many are smaller, and how many are equal to it, itself included.
class Ranks {
 public:
  /// `low` and `high` are the extremes of the values, which must be finite.
  void assign(std::span<const double> values, double low, double high);

  [[nodiscard]] std::int32_t below(std::size_t index) const { return below_[index]; }
  [[nodiscard]] std::int32_t tied(std::size_t index) const {
    return tied_[static_cast<std::size_t>(below_[index])];
  }

 private:
  void count_coarsely(std::span<const double> values, double low, double high);
  void sort(std::span<const double> values);
  /// Fills tied_, and says whether values that share a count are really equal.
  bool count_ties(std::span<const double> values);
  void split_false_ties(std::span<const double> values);

  std::vector<std::int32_t> below_;
  std::vector<std::int32_t> tied_;  // indexed by below_
  std::vector<std::int16_t> keys_;
  std::vector<double> example_;  // one value for each count
  std::vector<std::size_t> order_;
};

}  // namespace skillinfer
