// What each column of a table holds, over its real cells.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "skillinfer/execution.hpp"
#include "skillinfer/view.hpp"

namespace skillinfer {

/// NaN where a column is empty. A constant column has exactly its value as mean, and std 0.
struct ColumnSummary {
  std::vector<double> count;
  std::vector<double> mean;
  std::vector<double> std;  ///< ddof = 0
  std::vector<double> min;
  std::vector<double> max;

  [[nodiscard]] bool varies(std::size_t column) const { return std[column] > 0.0; }
  /// True if no column has both holes and values.
  [[nodiscard]] bool is_complete(std::size_t rows) const;
};

ColumnSummary summarize_columns(ConstMatrix rows, const Execution& execution);

/// A hash of each row that is equal for equal values and equal holes.
void hash_rows(ConstMatrix rows, std::span<std::uint64_t> hashes, const Execution& execution);

}  // namespace skillinfer
