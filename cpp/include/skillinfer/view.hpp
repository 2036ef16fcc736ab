// Views over the caller's memory, and the conventions of all the headers.
//
// An entity is a row of a table, and a feature is a column. A shape stands in brackets: (K) is a
// value for each of K features, in the model's order, and (N, K) a matrix with a row for each of N
// entities. Means, standard deviations and noise are in each feature's own unit, as in the table.
//
// A view or a std::span owns nothing. Unless its comment says otherwise, it is read only during the
// call that takes it. The library has no global state, so calls may run on any number of threads at
// once, if none writes what another reads. Whatever allocates may throw std::bad_alloc.
#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

namespace skillinfer {

/// A matrix that someone else owns, with cell (i, j) at data[i × cols + j]. NaN marks an unseen
/// cell. The data need no special alignment, and no index is checked.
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

using ConstMatrix = MatrixView<const double>;  ///< an argument that is only read
using Matrix = MatrixView<double>;             ///< room for a result; converts to ConstMatrix

}  // namespace skillinfer
