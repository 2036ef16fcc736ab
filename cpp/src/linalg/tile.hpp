// The register-blocked product behind the Cholesky factor, its solves and the Gram matrix.
//
// A panel is a row-major matrix of kPanel columns. A Tile holds kBlock of its rows, three registers
// wide: twelve accumulators, three operands and a broadcast fill the sixteen AVX2 registers. With
// AVX-512 it is two wide, which keeps the multipliers busy and pads small matrices less.
#pragma once

#include <algorithm>

#include "support/simd.hpp"

namespace skillinfer {

inline constexpr std::size_t kPanel = simd::kDoubles < 8 ? 12 : 2 * simd::kDoubles;
inline constexpr std::size_t kBlock = 4;
static_assert(kPanel % kBlock == 0, "a block of rows must not straddle two panels");

/// The widest register that kBlock values fill, for work across a block's rows.
namespace narrow {

using Doubles = Eigen::internal::find_best_packet<double, kBlock>::type;
inline constexpr std::size_t kDoubles = sizeof(Doubles) / sizeof(double);
static_assert(kBlock % kDoubles == 0, "whole registers must fill a block");

inline Doubles load(const double* from) { return Eigen::internal::ploadu<Doubles>(from); }
inline Doubles broadcast(double value) { return Eigen::internal::pset1<Doubles>(value); }
inline void store(double* to, const Doubles& value) { Eigen::internal::pstoreu(to, value); }

}  // namespace narrow

struct Tile {
  static constexpr std::size_t kRegisters = std::min<std::size_t>(3, kPanel / simd::kDoubles);
  static constexpr std::size_t kWidth = kRegisters * simd::kDoubles;
  static_assert(kWidth <= kPanel && kPanel % kWidth == 0,
                "whole tiles must fill a panel's row, or loads and stores overrun it");

  simd::Doubles cell[kBlock][kRegisters];

  EIGEN_ALWAYS_INLINE void load_row(std::size_t r, const double* row) {
    for (std::size_t c = 0; c < kRegisters; ++c) cell[r][c] = simd::load(row + c * simd::kDoubles);
  }

  EIGEN_ALWAYS_INLINE void load(const double* rows, std::size_t stride = kPanel) {
    for (std::size_t r = 0; r < kBlock; ++r) load_row(r, rows + r * stride);
  }

  EIGEN_ALWAYS_INLINE void store(double* rows, std::size_t stride = kPanel) const {
    for (std::size_t r = 0; r < kBlock; ++r) {
      for (std::size_t c = 0; c < kRegisters; ++c) {
        simd::store(rows + r * stride + c * simd::kDoubles, cell[r][c]);
      }
    }
  }

  /// tile[r][c] += sum over k < depth of left[k][r] * panel[k][c]
  template <std::size_t LeftStride>
  EIGEN_ALWAYS_INLINE void add_products(const double* left, const double* panel, std::size_t depth,
                                        std::size_t stride = kPanel) {
    for (std::size_t k = 0; k < depth; ++k, left += LeftStride, panel += stride) {
      simd::Doubles right[kRegisters];
      for (std::size_t c = 0; c < kRegisters; ++c) {
        right[c] = simd::load(panel + c * simd::kDoubles);
      }
      for (std::size_t r = 0; r < kBlock; ++r) {
        const simd::Doubles factor = simd::broadcast(left[r]);
        for (std::size_t c = 0; c < kRegisters; ++c) {
          cell[r][c] = simd::pmadd(factor, right[c], cell[r][c]);
        }
      }
    }
  }
};

/// Vᵀ z and the diagonal of Vᵀ V, for a tile's width of V's columns.
struct Projection {
  simd::Doubles shift[Tile::kRegisters];
  simd::Doubles explained[Tile::kRegisters];

  EIGEN_ALWAYS_INLINE void add(const double* z, const double* v, std::size_t depth,
                               std::size_t stride) {
    for (std::size_t k = 0; k < depth; ++k, v += stride) {
      const simd::Doubles factor = simd::broadcast(z[k]);
      for (std::size_t c = 0; c < Tile::kRegisters; ++c) {
        const simd::Doubles entry = simd::load(v + c * simd::kDoubles);
        shift[c] = simd::pmadd(factor, entry, shift[c]);
        explained[c] = simd::pmadd(entry, entry, explained[c]);
      }
    }
  }
};

}  // namespace skillinfer
