// Eigen matrices over the core's row-major views.
#pragma once

#include <Eigen/Core>
#include <span>

#include "skillinfer/view.hpp"

namespace skillinfer {

using Eigen::Index;
using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using RowArray = Eigen::Array<double, 1, Eigen::Dynamic>;

#if EIGEN_VERSION_AT_LEAST(3, 4, 90)
static const auto& kAll = Eigen::placeholders::all;
#else
static const auto& kAll = Eigen::all;
#endif

inline Eigen::Map<const RowMatrix> as_eigen(ConstMatrix matrix) {
  return {matrix.data, static_cast<Index>(matrix.rows), static_cast<Index>(matrix.cols)};
}

inline Eigen::Map<const RowArray> as_eigen(std::span<const double> values) {
  return {values.data(), std::ssize(values)};
}

inline ConstMatrix view_of(const RowMatrix& matrix) {
  return {matrix.data(), static_cast<std::size_t>(matrix.rows()),
          static_cast<std::size_t>(matrix.cols())};
}

inline Matrix writable_view_of(RowMatrix& matrix) {
  return {matrix.data(), static_cast<std::size_t>(matrix.rows()),
          static_cast<std::size_t>(matrix.cols())};
}

/// product = leftᵀ right, through the core's own tiles: Eigen's general product spends longer
/// packing matrices of this size than multiplying them.
void multiply_transposed(ConstMatrix left, ConstMatrix right, RowMatrix& product);

}  // namespace skillinfer
