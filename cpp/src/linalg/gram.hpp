// Sums of outer products, Zᵀ Z, over rows that arrive one at a time.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "skillinfer/execution.hpp"
#include "support/simd.hpp"

namespace skillinfer {

class GramSum {
 public:
  explicit GramSum(std::size_t cols);

  /// Where to write the next row, before calling add().
  [[nodiscard]] std::span<double> row() { return {row_.data(), cols_}; }
  void add(const Execution& execution);
  /// Adds Zᵀ Z to a symmetric row-major square, and starts again from zero.
  void move_into(std::span<double> square, const Execution& execution);
  /// Does the products that are still pending.
  void flush(const Execution& execution);

 private:
  std::size_t cols_;
  std::size_t width_;
  std::size_t pending_ = 0;
  AlignedVector<double> row_;
  AlignedVector<double> panels_;
  AlignedVector<double> sum_;
};

/// How many partial sums to keep. It follows from the shape alone, never from the thread count.
std::size_t count_parts(std::size_t rows, std::size_t cols, std::size_t operations);

/// Writes row `index` of Z.
using RowSource = std::function<void(std::size_t index, std::span<double> row)>;

/// Zᵀ Z as a row-major square. Z is never held whole; `source` may be called from several threads.
std::vector<double> gram_matrix(std::size_t rows, std::size_t cols, const RowSource& source,
                                const Execution& execution);

}  // namespace skillinfer
