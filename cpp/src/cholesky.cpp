#include "cholesky.hpp"

#include <algorithm>
#include <array>

namespace skillinfer {

void gather_panel(ConstMatrix matrix, Indices rows, Indices columns, double* panel) {
  std::array<std::size_t, kPanel> column{};
  for (std::size_t c = 0; c < kPanel; ++c) {
    column[c] = static_cast<std::size_t>(columns[std::min(c, columns.size() - 1)]);
  }
  for (const std::int32_t row : rows) {
    const double* source = matrix.data + static_cast<std::size_t>(row) * matrix.cols;
    for (std::size_t c = 0; c < kPanel; ++c) panel[c] = source[column[c]];
    panel += kPanel;
  }
  std::fill_n(panel, (round_up(rows.size(), kBlock) - rows.size()) * kPanel, 0.0);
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
    for (std::size_t r = 0; r < kBlock; ++r) {
      const simd::Doubles inverse = simd::broadcast(corner[r * kBlock + r]);
      for (auto& cell : tile.cell[r]) cell = simd::pmul(cell, inverse);
      for (std::size_t s = r + 1; s < kBlock; ++s) {
        const simd::Doubles factor = simd::broadcast(corner[r * kBlock + s]);
        for (std::size_t c = 0; c < Tile::kRegisters; ++c) {
          tile.cell[s][c] = simd::pmadd(factor, tile.cell[r][c], tile.cell[s][c]);
        }
      }
    }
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
  double* panel = panel_.data();
  for (std::size_t first = 0; first < size_; first += kPanel) {
    poll_if_large(execution);
    const std::size_t width = std::min(kPanel, size_ - first);
    gather_panel(covariance, observed.first(first + width), observed.subspan(first, width), panel);
    std::array<double, kPanel> floors{};
    floors.fill(kInfinity);  // padding rows count as redundant
    for (std::size_t c = 0; c < width; ++c) {
      double& diagonal = panel[(first + c) * kPanel + c];
      const double std = noise.empty() ? 0.0 : noise[static_cast<std::size_t>(observed[first + c])];
      floors[c] = diagonal > 0.0 ? kRedundantPivot * diagonal : kInfinity;
      diagonal += std * std;
    }
    for (std::size_t row = 0; row < first; row += kBlock) solve_block(row, 0, panel);
    for (std::size_t c = 0; c < width; c += kBlock) factor_block(first + c, c, &floors[c], panel);
  }
}

void Cholesky::factor_block(std::size_t first_row, std::size_t column, const double* floors,
                            double* panel) {
  double* block = blocks_.data() + block_offset(first_row);
  for (std::size_t k = 0; k < first_row; ++k) {
    for (std::size_t r = 0; r < kBlock; ++r)
      block[k * kBlock + r] = -panel[k * kPanel + column + r];
  }
  double* rows = panel + first_row * kPanel;
  for (std::size_t part = 0; part < kPanel; part += Tile::kWidth) {
    Tile tile{};
    tile.load(rows + part);
    tile.add_products<kBlock>(block, panel + part, first_row);
    tile.store(rows + part);
  }
  double* corner = block + first_row * kBlock;
  for (std::size_t r = 0; r < kBlock; ++r) {
    double* row = rows + r * kPanel;
    const double pivot = row[column + r];
    const double inverse = pivot > floors[r] ? 1.0 / std::sqrt(pivot) : 0.0;
    corner[r * kBlock + r] = inverse;
    for (std::size_t s = r + 1; s < kBlock; ++s)
      corner[r * kBlock + s] = -row[column + s] * inverse;
    for (std::size_t c = 0; c < kPanel; c += simd::kDoubles) {
      const simd::Doubles solved = simd::pmul(simd::load(row + c), simd::broadcast(inverse));
      simd::store(row + c, solved);
      for (std::size_t s = r + 1; s < kBlock; ++s) {
        double* below = rows + s * kPanel + c;
        simd::store(
            below, simd::pmadd(simd::broadcast(corner[r * kBlock + s]), solved, simd::load(below)));
      }
    }
  }
}

void Cholesky::solve_panel(double* panel) const {
  for (std::size_t row = 0; row < size_; row += kBlock) solve_block(row, 0, panel);
}

void Cholesky::solve(double* vector) const {
  for (std::size_t first = 0; first < size_; first += kBlock) {
    const double* block = blocks_.data() + block_offset(first);
    double* rows = vector + first;
    for (std::size_t r = 0; r < kBlock; r += simd::kDoubles) {
      simd::Doubles sum = simd::load(rows + r);
      for (std::size_t k = 0; k < first; ++k) {
        sum = simd::pmadd(simd::load(block + k * kBlock + r), simd::broadcast(vector[k]), sum);
      }
      simd::store(rows + r, sum);
    }
    const double* corner = block + first * kBlock;
    for (std::size_t r = 0; r < kBlock; ++r) {
      rows[r] *= corner[r * kBlock + r];
      for (std::size_t s = r + 1; s < kBlock; ++s) {
        rows[s] = simd::madd(corner[r * kBlock + s], rows[r], rows[s]);
      }
    }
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
