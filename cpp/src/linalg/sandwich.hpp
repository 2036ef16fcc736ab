// The symmetric product S G S of two symmetric matrices.
#pragma once

#include "skillinfer/execution.hpp"
#include "skillinfer/view.hpp"
#include "support/simd.hpp"

namespace skillinfer {

/// Buffers are reused from one product to the next.
class Sandwich {
 public:
  /// Both matrices are square, of one size, and stored whole.
  void assign(ConstMatrix outer, ConstMatrix middle, const Execution& execution);

  /// The product's lower triangle, in the top left corner. The other cells are unspecified.
  [[nodiscard]] ConstMatrix lower() const { return {product_.data(), width_, width_}; }

 private:
  std::size_t width_ = 0;
  AlignedVector<double> outer_;  // as panels
  AlignedVector<double> middle_;
  AlignedVector<double> product_;
};

}  // namespace skillinfer
