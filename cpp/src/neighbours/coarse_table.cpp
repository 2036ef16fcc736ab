#include "neighbours/coarse_table.hpp"

#include <algorithm>

#include "support/parallel.hpp"

namespace skillinfer {

CoarseTable::CoarseTable(const SearchTable& table, const Execution& execution)
    : tiles_((table.rows.rows + kTileRows - 1) / kTileRows),
      centre_(table.summary.mean),
      factor_(centre_.size(), 0.0),
      cells_(LineAllocator<float>().allocate(tiles_ * stride())) {
  const std::size_t features = centre_.size();
  for (std::size_t j = 0; j < features; ++j) {
    if (!table.counts(j)) continue;
    unit_ = std::max(unit_, (table.summary.max[j] - table.summary.min[j]) * table.weights[j]);
  }
  for (std::size_t j = 0; j < features; ++j) {
    if (table.counts(j)) factor_[j] = table.weights[j] / unit_;
  }
  for_blocks(
      tiles_, block_size(4 * stride()), execution,
      [&] { return AlignedVector<float>(simd::kFloats * round_up(features, simd::kFloats)); },
      [&](AlignedVector<float>& scratch, std::size_t begin, std::size_t end) {
        for (std::size_t i = begin * kTileRows; i < end * kTileRows; i += simd::kFloats)
          fill(table.rows, i, scratch);
      });
}

// One register's worth of rows is converted as it lies, and then transposed in squares.
void CoarseTable::fill(ConstMatrix rows, std::size_t first_row, std::span<float> scratch) {
  using simd::kFloats;
  constexpr float kPadding = 1e30F;  // finite, so that no query's gap from it is NaN
  const std::size_t width = scratch.size() / kFloats;
  for (std::size_t r = 0; r < kFloats; ++r) {
    float* converted = scratch.data() + r * width;
    if (first_row + r >= rows.rows) {
      std::fill_n(converted, width, kPadding);
      continue;
    }
    const double* row = rows.row(first_row + r).data();
    SKILLINFER_SHORT_LOOP
    for (std::size_t j = 0; j < rows.cols; ++j) converted[j] = coarse(j, row[j]);
  }
  float* cells = cells_.get() + first_row / kTileRows * stride() + first_row % kTileRows;
  for (std::size_t first = 0; first < width; first += kFloats) {
    Eigen::internal::PacketBlock<simd::Floats, kFloats> square{};
    for (std::size_t r = 0; r < kFloats; ++r)
      square.packet[r] = simd::load(&scratch[r * width + first]);
    Eigen::internal::ptranspose(square);
    for (std::size_t c = 0; c < kFloats; ++c) {
      if (first + c < rows.cols) simd::store(cells + (first + c) * kTileRows, square.packet[c]);
    }
  }
}

}  // namespace skillinfer
