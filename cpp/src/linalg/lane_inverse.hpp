// Inverses of several small positive definite matrices at once, one in each lane of a register.
#pragma once

#include "support/simd.hpp"

namespace skillinfer {

/// Holds the lower triangles of kLanes matrices A, each bordered by a last row b. A lane's result
/// depends on no other lane. There is no pivoting, so each A must be safely positive definite.
class LaneInverse {
 public:
  static constexpr std::size_t kLanes = simd::kDoubles;

  /// Makes room for matrices of `size` rows. The cells are then to be written, border included.
  void resize(std::size_t size);

  /// Row i ≤ size, as [column ≤ i][lane]. Row `size` is the border, whose last cell is unused.
  [[nodiscard]] double* row(std::size_t i) { return &cells_[i * (i + 1) / 2 * kLanes]; }

  /// A ← −A⁻¹ and b ← A⁻¹ b
  void sweep();

 private:
  std::size_t size_ = 0;
  AlignedVector<double> cells_;
  AlignedVector<double> columns_;  // the pending updates c, as [row][update][lane] ...
  AlignedVector<double> factors_;  // ... and −c / pivot
};

}  // namespace skillinfer
