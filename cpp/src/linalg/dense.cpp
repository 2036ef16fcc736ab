#include "linalg/dense.hpp"

#include <algorithm>
#include <array>

#include "linalg/tile.hpp"

namespace skillinfer {
namespace {

/// Copies Width columns from `first` on into a dense strip, padded with zeros.
template <std::size_t Width>
void pack_strip(ConstMatrix matrix, std::size_t first, double* strip) {
  const std::size_t width = std::min(Width, matrix.cols - first);
  for (std::size_t k = 0; k < matrix.rows; ++k, strip += Width) {
    const double* source = &matrix(k, first);
    if (width == Width) {
      for (std::size_t c = 0; c < Width; c += narrow::kDoubles) {
        narrow::store(strip + c, narrow::load(source + c));
      }
    } else {
      for (std::size_t c = 0; c < Width; ++c) strip[c] = c < width ? source[c] : 0.0;
    }
  }
}

}  // namespace

void multiply_transposed(ConstMatrix left, ConstMatrix right, RowMatrix& product) {
  const std::size_t depth = left.rows;
  product.resize(static_cast<Index>(left.cols), static_cast<Index>(right.cols));
  if (depth == 0) {
    product.setZero();
    return;
  }
  const bool is_symmetric = left.data == right.data && left.cols == right.cols;
  const Matrix out = writable_view_of(product);
  Eigen::VectorXd packed(depth * (round_up(left.cols, kBlock) + kPanel));
  double* panel = packed.data();
  double* strips = panel + depth * kPanel;
  for (std::size_t row = 0; row < left.cols; row += kBlock) {
    pack_strip<kBlock>(left, row, strips + row * depth);
  }
  for (std::size_t col = 0; col < right.cols; col += kPanel) {
    pack_strip<kPanel>(right, col, panel);
    const std::size_t rows = is_symmetric ? std::min(left.cols, col + kPanel) : left.cols;
    for (std::size_t row = 0; row < rows; row += kBlock) {
      const bool is_whole = row + kBlock <= out.rows && col + kPanel <= out.cols;
      std::array<double, kBlock * kPanel> edge;  // NOLINT(*-member-init): the tiles fill it
      for (std::size_t part = 0; part < kPanel; part += Tile::kWidth) {
        Tile tile{};
        tile.add_products<kBlock>(strips + row * depth, panel + part, depth);
        tile.store(is_whole ? &out(row, col + part) : &edge[part], is_whole ? out.cols : kPanel);
      }
      for (std::size_t r = 0; !is_whole && r < std::min(kBlock, out.rows - row); ++r) {
        std::copy_n(&edge[r * kPanel], std::min(kPanel, out.cols - col), &out(row + r, col));
      }
    }
  }
  for (std::size_t i = kPanel; is_symmetric && i < out.rows; ++i) {
    for (std::size_t j = 0; j < i - i % kPanel; ++j) out(i, j) = out(j, i);
  }
}

}  // namespace skillinfer
