// The 4 × 4 blocks on a Cholesky factor's diagonal: −L as [column][row], with 1 / L[i][i] on it.
#pragma once

#include <algorithm>
#include <array>

#include "linalg/cholesky.hpp"
#include "support/constants.hpp"

namespace skillinfer {

/// The pivot at or below which a feature of this prior variance is skipped.
inline double pivot_floor(double variance) {
  return variance > 0.0 ? kRedundantPivot * variance : kInfinity;
}

/// Forward substitution of a tile against the 4 × 4 block on the factor's diagonal.
/// The rows are template arguments, or the compiler keeps the tile in memory.
template <std::size_t Row = 0, std::size_t Earlier = 0>
EIGEN_ALWAYS_INLINE void solve_corner(const double* corner, Tile& tile) {
  const simd::Doubles factor = simd::broadcast(corner[Earlier * kBlock + Row]);
  for (std::size_t c = 0; c < Tile::kRegisters; ++c) {
    tile.cell[Row][c] = Earlier == Row
                            ? simd::pmul(tile.cell[Row][c], factor)
                            : simd::pmadd(factor, tile.cell[Earlier][c], tile.cell[Row][c]);
  }
  if constexpr (Earlier < Row) {
    solve_corner<Row, Earlier + 1>(corner, tile);
  } else if constexpr (Row + 1 < kBlock) {
    solve_corner<Row + 1, 0>(corner, tile);
  }
}

/// Factorises the 4 × 4 block at `rows`. Eliminating by 1 / pivot keeps the square roots off the
/// chain of operations that each pivot waits for.
EIGEN_ALWAYS_INLINE void factor_corner(const double* rows, std::size_t stride, const double* floors,
                                       double* corner) {
  std::array<double, kBlock * kBlock> a{};
  for (std::size_t r = 0; r < kBlock; ++r) std::copy_n(rows + r * stride, kBlock, &a[r * kBlock]);
  for (std::size_t r = 0; r < kBlock; ++r) {
    const double pivot = a[r * kBlock + r];
    const double reciprocal = pivot > floors[r] ? 1.0 / pivot : 0.0;
    const double inverse = corner[r * kBlock + r] = std::sqrt(reciprocal);
    for (std::size_t s = r + 1; s < kBlock; ++s) {
      corner[r * kBlock + s] = -a[r * kBlock + s] * inverse;
      const double factor = -a[r * kBlock + s] * reciprocal;
      for (std::size_t t = s; t < kBlock; ++t) {
        a[s * kBlock + t] = simd::madd(factor, a[r * kBlock + t], a[s * kBlock + t]);
      }
    }
  }
}

/// Forward substitution of four values.
EIGEN_ALWAYS_INLINE void solve_corner(const double* corner, double* values) {
  for (std::size_t r = 0; r < kBlock; ++r) {
    values[r] *= corner[r * kBlock + r];
    for (std::size_t s = r + 1; s < kBlock; ++s) {
      values[s] = simd::madd(corner[r * kBlock + s], values[r], values[s]);
    }
  }
}

}  // namespace skillinfer
