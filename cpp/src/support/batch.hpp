// Laying a user's batch out over a population's features.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "skillinfer/execution.hpp"
#include "skillinfer/view.hpp"

namespace skillinfer {

/// A matrix in any layout; strides count elements.
struct StridedMatrix {
  const double* data = nullptr;
  std::size_t rows = 0;
  std::size_t cols = 0;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t col_stride = 0;
};

/// Copies column c of `source` to column positions[c] of `target`, whose other cells become NaN.
/// Writes each source column's extremes, infinite if it is empty, to `low` and `high`.
void place_columns(StridedMatrix source, std::span<const std::int64_t> positions, Matrix target,
                   std::span<double> low, std::span<double> high, const Execution& execution);

}  // namespace skillinfer
