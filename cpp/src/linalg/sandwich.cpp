#include "linalg/sandwich.hpp"

#include "linalg/tile.hpp"
#include "support/parallel.hpp"

namespace skillinfer {
namespace {

void pack_panels(ConstMatrix square, AlignedVector<double>& panels) {
  panels.resize(round_up(square.cols, kPanel) * square.rows);
  double* to = panels.data();
  for (std::size_t col = 0; col < square.cols; col += kPanel) {
    const std::size_t width = std::min(kPanel, square.cols - col);
    for (std::size_t k = 0; k < square.rows; ++k, to += kPanel) {
      const double* from = &square(k, col);
      if (width == kPanel) {
        for (std::size_t c = 0; c < kPanel; c += simd::kDoubles)
          simd::store(to + c, simd::load(from + c));
      } else {
        for (std::size_t c = 0; c < kPanel; ++c) to[c] = c < width ? from[c] : 0.0;
      }
    }
  }
}

/// Rows `first` and up of Aᵀ B, where A is square and held as panels, and B is one panel.
void multiply_panel(const double* panels, const double* panel, std::size_t size, std::size_t first,
                    double* result, std::size_t stride) {
  // Thirty-two registers hold two tiles, which then share their loads of B.
  constexpr std::size_t kTiles = simd::kDoubles < 8 ? 1 : 2;
  static_assert(kPanel % (kTiles * kBlock) == 0, "the tiles' rows must lie in one panel of A");
  for (std::size_t row = first; row < size; row += kTiles * kBlock) {
    const double* left = panels + (row - row % kPanel) * size + row % kPanel;
    for (std::size_t part = 0; part < kPanel; part += Tile::kWidth) {
      Tile upper{};
      Tile lower{};
      for (std::size_t k = 0; k < size * kPanel; k += kPanel) {
        upper.add_products<kPanel>(left + k, panel + part + k, 1);
        if constexpr (kTiles > 1)
          lower.add_products<kPanel>(left + kBlock + k, panel + part + k, 1);
      }
      upper.store(result + row * stride + part, stride);
      if constexpr (kTiles > 1) lower.store(result + (row + kBlock) * stride + part, stride);
    }
  }
}

}  // namespace

// Each panel of G S gives that panel of the product, while it is still in the cache.
void Sandwich::assign(ConstMatrix outer, ConstMatrix middle, const Execution& execution) {
  const std::size_t size = outer.rows;
  width_ = round_up(size, kPanel);
  pack_panels(outer, outer_);
  pack_panels(middle, middle_);
  product_.resize(width_ * width_);
  for_blocks(
      size, size <= 200 ? width_ : 2 * kPanel, execution,
      [&] { return AlignedVector<double>(width_ * kPanel); },
      [&](AlignedVector<double>& half, std::size_t begin, std::size_t end) {
        for (std::size_t col = begin; col < end; col += kPanel) {
          multiply_panel(middle_.data(), &outer_[col * size], size, 0, half.data(), kPanel);
          multiply_panel(outer_.data(), half.data(), size, col, &product_[col], width_);
        }
      });
}

}  // namespace skillinfer
