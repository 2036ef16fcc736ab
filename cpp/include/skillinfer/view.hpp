// Views over the caller's memory.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

namespace skillinfer {

/// A contiguous row-major matrix that someone else owns. NaN marks an unseen cell.
template <class T>
struct MatrixView {
  T* data = nullptr;
  std::size_t rows = 0;
  std::size_t cols = 0;

  [[nodiscard]] std::span<T> row(std::size_t index) const { return {data + index * cols, cols}; }
  T& operator()(std::size_t row, std::size_t col) const { return data[row * cols + col]; }

  operator MatrixView<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data, rows, cols};
  }
};

using ConstMatrix = MatrixView<const double>;
using Matrix = MatrixView<double>;

}  // namespace skillinfer
