// Making a matrix symmetric from one of its triangles.
#pragma once

#include <algorithm>

#include "support/simd.hpp"

namespace skillinfer {

/// Copies the upper triangle of a square onto the lower, a square of registers at a time.
inline void mirror_upper(Eigen::MatrixXd& square) {
  constexpr auto kSide = static_cast<int>(simd::kDoubles);
  const Eigen::Index size = square.rows();
  for (Eigen::Index col = 0; col < size; col += kSide) {
    const Eigen::Index end = std::min(size, col + kSide);
    Eigen::Index row = 0;
    for (; end == col + kSide && row < col; row += kSide) {
      Eigen::internal::PacketBlock<simd::Doubles, kSide> block{};
      for (int c = 0; c < kSide; ++c) block.packet[c] = simd::load(&square(row, col + c));
      Eigen::internal::ptranspose(block);
      for (int r = 0; r < kSide; ++r) simd::store(&square(col, row + r), block.packet[r]);
    }
    for (Eigen::Index j = col; j < end; ++j) {
      for (Eigen::Index i = row; i < j; ++i) square(j, i) = square(i, j);
    }
  }
}

}  // namespace skillinfer
