// A row-major matrix of floats, padded so that no kernel needs a loop for its edges.
#pragma once

#include "linalg/dense.hpp"
#include "single/pack.hpp"
#include "support/indices.hpp"

namespace skillinfer::single {

/// Products take this many rows at a time.
inline constexpr std::size_t kBand = 4;
inline constexpr std::size_t kPadding = std::max(kLanes, kBand);
static_assert(kPadding % kLanes == 0 && kPadding % kBand == 0,
              "a row holds whole registers, and "
              "whole bands when it is read as a column");

using FloatArray = Eigen::Array<float, 1, Eigen::Dynamic>;

/// Kernels compute on the padding too, and never let it reach a real cell. Storage only grows, so a
/// block that has once had its largest shape allocates no more.
class Block {
 public:
  Block() = default;
  /// All zero.
  Block(std::size_t rows, std::size_t cols) { reshape(rows, cols); }

  /// Leaves the cells undefined, and the padding zero.
  void reshape(std::size_t rows, std::size_t cols) {
    rows_ = rows;
    cols_ = cols;
    stride_ = round_up(cols, kPadding);
    const std::size_t size = round_up(rows, kBand) * stride_;
    if (cells_.size() < size) cells_.resize(size);
    for (std::size_t i = 0; cols < stride_ && i < rows; ++i)
      std::fill_n(row(i) + stride_ - kPadding, kPadding, 0.0F);
    std::fill(row(rows), cells_.data() + size, 0.0F);
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t cols() const { return cols_; }
  [[nodiscard]] std::size_t stride() const { return stride_; }
  [[nodiscard]] float* row(std::size_t i) { return cells_.data() + i * stride_; }
  [[nodiscard]] const float* row(std::size_t i) const { return cells_.data() + i * stride_; }
  [[nodiscard]] float& operator()(std::size_t i, std::size_t j) { return row(i)[j]; }
  [[nodiscard]] float operator()(std::size_t i, std::size_t j) const { return row(i)[j]; }

  /// Row i without its padding, for Eigen's expressions.
  [[nodiscard]] Eigen::Map<FloatArray> array(std::size_t i) {
    return {row(i), static_cast<Index>(cols_)};
  }
  [[nodiscard]] Eigen::Map<const FloatArray> array(std::size_t i) const {
    return {row(i), static_cast<Index>(cols_)};
  }

 private:
  AlignedVector<float> cells_;
  std::size_t rows_ = 0;
  std::size_t cols_ = 0;
  std::size_t stride_ = 0;
};

/// A block of one row.
class Vector {
 public:
  /// Leaves the entries undefined, and the padding zero.
  float* resize(std::size_t size) {
    size_ = size;
    if (cells_.size() < stride()) cells_.resize(stride());
    if (size < stride()) std::fill_n(data() + stride() - kPadding, kPadding, 0.0F);
    return data();
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t stride() const { return round_up(size_, kPadding); }
  [[nodiscard]] float* data() { return cells_.data(); }
  [[nodiscard]] const float* data() const { return cells_.data(); }
  [[nodiscard]] float& operator[](std::size_t j) { return cells_[j]; }
  [[nodiscard]] float operator[](std::size_t j) const { return cells_[j]; }
  [[nodiscard]] Eigen::Map<FloatArray> array() { return {data(), static_cast<Index>(size_)}; }
  [[nodiscard]] Eigen::Map<const FloatArray> array() const {
    return {data(), static_cast<Index>(size_)};
  }

 private:
  AlignedVector<float> cells_;
  std::size_t size_ = 0;
};

/// The matrix in single precision.
inline Block narrowed(const RowMatrix& matrix) {
  Block block(view_of(matrix).rows, view_of(matrix).cols);
  for (std::size_t i = 0; i < block.rows(); ++i)
    block.array(i) = matrix.row(static_cast<Index>(i)).array().cast<float>();
  return block;
}

/// The same, after `centre` is taken from each row.
inline Block narrowed(const RowMatrix& matrix, const RowArray& centre) {
  Block block(view_of(matrix).rows, view_of(matrix).cols);
  for (std::size_t i = 0; i < block.rows(); ++i)
    block.array(i) = (matrix.row(static_cast<Index>(i)).array() - centre).cast<float>();
  return block;
}

}  // namespace skillinfer::single
