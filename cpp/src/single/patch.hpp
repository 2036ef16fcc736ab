// The register-blocked product behind the single-precision kernels.
#pragma once

#include "single/block.hpp"

namespace skillinfer::single {

/// Twelve accumulators, three operands and a broadcast fill sixteen registers.
inline constexpr std::size_t kPatchWidth = 3;

/// kBand rows of N registers.
template <std::size_t N>
struct Patch {
  Pack cell[kBand][N];

  /// patch[r][c] = ∑ left[r × across + d × down] × right[d × stride + c], over d < depth
  EIGEN_ALWAYS_INLINE Patch(const float* left, std::size_t across, std::size_t down,
                            const float* right, std::size_t stride, std::size_t depth) {
    for (auto& row : cell) {
      for (Pack& sum : row) sum = Pack::all(0.0F);
    }
    for (std::size_t d = 0; d < depth; ++d, left += down, right += stride) {
      Pack operands[N];
      for (std::size_t c = 0; c < N; ++c) operands[c] = Pack::at(right + c * kLanes);
      for (std::size_t r = 0; r < kBand; ++r) {
        const Pack factor = Pack::all(left[r * across]);
        for (std::size_t c = 0; c < N; ++c) cell[r][c] = madd(factor, operands[c], cell[r][c]);
      }
    }
  }

  /// patch = rows − patch
  EIGEN_ALWAYS_INLINE void subtract_from(const float* rows, std::size_t stride) {
    for (std::size_t r = 0; r < kBand; ++r) {
      for (std::size_t c = 0; c < N; ++c)
        cell[r][c] = Pack::at(rows + r * stride + c * kLanes) - cell[r][c];
    }
  }

  EIGEN_ALWAYS_INLINE void store(float* rows, std::size_t stride) const {
    for (std::size_t r = 0; r < kBand; ++r) {
      for (std::size_t c = 0; c < N; ++c) cell[r][c].store(rows + r * stride + c * kLanes);
    }
  }
};

}  // namespace skillinfer::single
