// The Cholesky factor of a small system, in single precision.
#pragma once

#include "single/block.hpp"
#include "skillinfer/execution.hpp"

namespace skillinfer::single {

/// A smaller share of its diagonal entry than this would be mostly rounding, so a pivot is raised
/// to it. That is as if a variable which the earlier ones determine had a little noise of its own.
inline constexpr float kLeastPivot = 2e-6F;

/// U, upper triangular, with Uᵀ U = A. A variable whose diagonal entry is 0 is left out: the solves
/// give 0 for it.
class Factor {
 public:
  /// After this, a system of up to `size` variables allocates nothing.
  void reserve(std::size_t size);

  /// Where A is written before `factorise`, which reads only the upper triangle.
  [[nodiscard]] Block& system() { return cells_; }
  /// A = matrix[indices, indices]
  void take_system(const Block& matrix, Indices indices);
  void factorise(const Execution& execution);

  /// block ← U⁻ᵀ block. It has a row for each variable.
  void solve_lower(Block& block, const Execution& execution) const;
  /// block ← U⁻¹ block
  void solve_upper(Block& block, const Execution& execution) const;
  /// vector ← U⁻ᵀ vector. It has room for the system's stride, and is zero past the variables.
  void solve_lower(float* vector) const;
  /// vector ← U⁻¹ vector, likewise.
  void solve_upper(float* vector) const;

 private:
  /// A band's square on the diagonal: −U above it, and 1 / U[i][i] on it.
  struct Corner {
    float cell[kBand][kBand];
  };

  void poll_if_large(const Execution& execution) const;

  Block cells_;  // U, to the right of the corners, and 0 from there down to the register's start
  std::vector<Corner> corners_;
};

}  // namespace skillinfer::single
