#include "linalg/cholesky.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "linalg/corner.hpp"
#include "support/constants.hpp"

namespace skillinfer {

void Cholesky::gather(std::size_t rows, Indices columns, double* panel) const {
  std::array<std::ptrdiff_t, kPanel> column{};
  for (std::size_t c = 0; c < kPanel; ++c) column[c] = columns[std::min(c, columns.size() - 1)];
  for (const double* source : std::span(sources_).first(rows)) {
    for (std::size_t c = 0; c < kPanel; ++c) panel[c] = source[column[c]];
    panel += kPanel;
  }
  std::fill_n(panel, (round_up(rows, kBlock) - rows) * kPanel, 0.0);
}

EIGEN_ALWAYS_INLINE void Cholesky::solve_block(std::size_t first_row, std::size_t first_nonzero,
                                               double* panel) const {
  const double* block = blocks_.data() + block_offset(first_row);
  const double* corner = block + first_row * kBlock;
  for (std::size_t part = 0; part < kPanel; part += Tile::kWidth) {
    double* rows = panel + first_row * kPanel + part;
    Tile tile{};
    tile.load(rows);
    tile.add_products<kBlock>(block + first_nonzero * kBlock, panel + first_nonzero * kPanel + part,
                              first_row - first_nonzero);
    solve_corner(corner, tile);
    tile.store(rows);
  }
}

// Left-looking: a panel of A's columns, solved against the rows of L above it, is a panel of Lᵀ.
void Cholesky::factor(ConstMatrix covariance, Indices observed, std::span<const double> noise,
                      const Execution& execution) {
  size_ = observed.size();
  if (panel_.size() < padded_size() * kPanel) {
    blocks_.resize(block_offset(padded_size()));
    panel_.resize(padded_size() * kPanel);
  }
  sources_.resize(size_);
  for (std::size_t k = 0; k < size_; ++k) {
    sources_[k] = covariance.row(static_cast<std::size_t>(observed[k])).data();
  }
  double* panel = panel_.data();
  for (std::size_t first = 0; first < size_; first += kPanel) {
    poll_if_large(execution);
    const std::size_t width = std::min(kPanel, size_ - first);
    gather(first + width, observed.subspan(first, width), panel);
    std::array<double, kPanel> floors{};
    floors.fill(kInfinity);  // padding rows count as redundant
    for (std::size_t c = 0; c < width; ++c) {
      double& diagonal = panel[(first + c) * kPanel + c];
      const double std = noise.empty() ? 0.0 : noise[static_cast<std::size_t>(observed[first + c])];
      floors[c] = pivot_floor(diagonal);
      diagonal += std * std;
    }
    for (std::size_t row = 0; row < first; row += kBlock) solve_block(row, 0, panel);
    for (std::size_t c = 0; c < width; c += kBlock) factor_block(first + c, c, &floors[c], panel);
  }
}

void Cholesky::factor_leading(ConstMatrix matrix, std::size_t size, std::span<const double> noise,
                              const Execution& execution) {
  if (leading_.size() < size) {
    leading_.resize(size);
    std::iota(leading_.begin(), leading_.end(), 0);
  }
  factor(matrix, Indices(leading_).first(size), noise, execution);
}

void Cholesky::factor_block(std::size_t first_row, std::size_t column, const double* floors,
                            double* panel) {
  double* block = blocks_.data() + block_offset(first_row);
  for (std::size_t k = 0; k < first_row; ++k) {
    for (std::size_t r = 0; r < kBlock; r += narrow::kDoubles) {
      narrow::store(block + k * kBlock + r,
                    simd::pnegate(narrow::load(panel + k * kPanel + column + r)));
    }
  }
  double* rows = panel + first_row * kPanel;
  for (std::size_t part = 0; part < kPanel; part += Tile::kWidth) {
    Tile tile{};
    tile.load(rows + part);
    tile.add_products<kBlock>(block, panel + part, first_row);
    tile.store(rows + part);
  }
  double* corner = block + first_row * kBlock;
  factor_corner(rows + column, kPanel, floors, corner);
  for (std::size_t part = 0; part < kPanel; part += Tile::kWidth) {
    Tile tile{};
    tile.load(rows + part);
    solve_corner(corner, tile);
    tile.store(rows + part);
  }
}

void Cholesky::solve_panel(double* panel) const {
  for (std::size_t row = 0; row < size_; row += kBlock) solve_block(row, 0, panel);
}

void Cholesky::solve(double* vector) const {
  for (std::size_t first = 0; first < size_; first += kBlock) {
    const double* block = blocks_.data() + block_offset(first);
    double* rows = vector + first;
    for (std::size_t r = 0; r < kBlock; r += narrow::kDoubles) {
      narrow::Doubles sum = narrow::load(rows + r);
      for (std::size_t k = 0; k < first; ++k) {
        sum = simd::pmadd(narrow::load(block + k * kBlock + r), narrow::broadcast(vector[k]), sum);
      }
      narrow::store(rows + r, sum);
    }
    solve_corner(block + first * kBlock, rows);
  }
}

void Cholesky::solve_transposed(double* vector) const {
  for (std::size_t i = size_; i-- > 0;) {
    const double* row = blocks_.data() + block_offset(i - i % kBlock) + i % kBlock;
    const double solved = vector[i] *= row[i * kBlock];
    for (std::size_t k = 0; k < i; ++k) vector[k] += row[k * kBlock] * solved;
  }
}

// (L Lᵀ)⁻¹ = Wᵀ W with W = L⁻¹, whose panels are zero above their first column.
ConstMatrix Cholesky::invert(const Execution& execution) {
  const std::size_t width = round_up(size_, kPanel);
  inverse_factor_.assign(width * padded_size(), 0.0);
  inverse_.assign(width * width, 0.0);
  for (std::size_t col = 0; col < size_; col += kPanel) {
    poll_if_large(execution);
    double* panel = &inverse_factor_[col * padded_size()];
    for (std::size_t i = col; i < std::min(size_, col + kPanel); ++i) {
      panel[i * kPanel + i - col] = 1.0;
    }
    for (std::size_t row = col; row < size_; row += kBlock) solve_block(row, col, panel);
    for (std::size_t row = 0; row < std::min(size_, col + kPanel); row += kBlock) {
      const double* left = &inverse_factor_[(row - row % kPanel) * padded_size() + row % kPanel];
      for (std::size_t part = 0; part < kPanel; part += Tile::kWidth) {
        double* target = &inverse_[row * width + col + part];
        Tile tile{};
        tile.load(target, width);
        tile.add_products<kPanel>(left + col * kPanel, panel + col * kPanel + part, size_ - col);
        tile.store(target, width);
      }
    }
  }
  for (std::size_t i = kPanel; i < size_; ++i) {
    for (std::size_t j = 0; j < i - i % kPanel; ++j)
      inverse_[i * width + j] = inverse_[j * width + i];
  }
  return {inverse_.data(), width, width};
}

bool Cholesky::is_definite() const {
  for (std::size_t i = 0; i < size_; ++i) {
    if (!(inverse_pivot(i) > 0.0)) return false;
  }
  return true;
}

}  // namespace skillinfer
