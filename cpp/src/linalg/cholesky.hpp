// The Cholesky factor of a principal submatrix plus noise, laid out for panel solves.
#pragma once

#include <span>
#include <vector>

#include "linalg/tile.hpp"
#include "skillinfer/execution.hpp"
#include "skillinfer/view.hpp"
#include "support/indices.hpp"

namespace skillinfer {

/// A pivot below this share of its prior variance belongs to an observation that the earlier ones
/// determine. It is skipped, which is what a pseudo-inverse would do.
inline constexpr double kRedundantPivot = 1e-11;

/// L with L Lᵀ = Σ[O, O] + diag(noise[O]²). Buffers are reused from one factorisation to the next.
class Cholesky {
 public:
  /// `noise` holds a standard deviation for every feature, or is empty for none.
  void factor(ConstMatrix covariance, Indices observed, std::span<const double> noise,
              const Execution& execution);

  /// The same for O = 0 to size − 1, the matrix's top left corner.
  void factor_leading(ConstMatrix matrix, std::size_t size, std::span<const double> noise,
                      const Execution& execution);

  [[nodiscard]] std::size_t size() const { return size_; }
  /// The rows of a panel or vector that the solves read: size() and then zeros.
  [[nodiscard]] std::size_t padded_size() const { return round_up(size_, kBlock); }

  /// panel[k][c] = Σ[O[k], columns[c]] for the first `rows` of O and up to kPanel columns. Rows are
  /// padded with zeros, and spare columns repeat the last one.
  void gather(std::size_t rows, Indices columns, double* panel) const;

  /// vector ← L⁻¹ vector
  void solve(double* vector) const;
  /// vector ← L⁻ᵀ vector
  void solve_transposed(double* vector) const;
  /// panel ← L⁻¹ panel
  void solve_panel(double* panel) const;
  /// (L Lᵀ)⁻¹ in the top left corner of a buffer that the next call reuses.
  ConstMatrix invert(const Execution& execution);
  /// False if a pivot was skipped.
  [[nodiscard]] bool is_definite() const;
  /// Polls if this factor is large enough for one panel's solve to take noticeable time.
  void poll_if_large(const Execution& execution) const {
    if (size_ >= 512 && execution.poll) execution.poll();
  }

 private:
  /// Rows 4b to 4b + 3 of −L, stored as [column][row]; the diagonal holds 1 / L[i][i].
  [[nodiscard]] static std::size_t block_offset(std::size_t first_row) {
    return first_row * (first_row + kBlock) / 2;
  }
  [[nodiscard]] double inverse_pivot(std::size_t i) const {
    return blocks_[block_offset(i - i % kBlock) + i * kBlock + i % kBlock];
  }
  /// Solves four rows of a panel whose rows above `first_nonzero` are zero.
  void solve_block(std::size_t first_row, std::size_t first_nonzero, double* panel) const;
  void factor_block(std::size_t first_row, std::size_t column, const double* floors, double* panel);

  std::size_t size_ = 0;
  std::vector<const double*> sources_;  // the rows O of Σ
  std::vector<std::int32_t> leading_;   // 0, 1, 2 and so on
  AlignedVector<double> blocks_;
  AlignedVector<double> panel_;
  AlignedVector<double> inverse_factor_;
  AlignedVector<double> inverse_;
};

}  // namespace skillinfer
