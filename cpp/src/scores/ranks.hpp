// Ranks with ties.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace skillinfer {

/// For each value: how many are smaller, and how many are no larger, itself included.
class Ranks {
 public:
  /// `low` and `high` are the extremes of the values, which must be finite.
  void assign(std::span<const double> values, double low, double high);

  [[nodiscard]] const std::int32_t* below() const { return below_.data(); }
  [[nodiscard]] const std::int32_t* up_to() const { return up_to_.data(); }

 private:
  void count_coarsely(std::span<const double> values, double low, double high);
  void sort(std::span<const double> values);
  void settle_ties(std::span<const double> values);

  std::vector<std::int32_t> below_;
  std::vector<std::int32_t> up_to_;
  std::vector<std::int16_t> keys_;
  std::vector<std::int32_t> latest_;   // for each count, the last value that has it ...
  std::vector<std::int32_t> earlier_;  // ... and for each value, the one before with its count
  std::vector<std::size_t> order_;
};

}  // namespace skillinfer
