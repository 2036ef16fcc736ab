#include "single/factor.hpp"

#include <cmath>

#include "single/patch.hpp"
#include "single/take.hpp"
#include "support/parallel.hpp"

namespace skillinfer::single {
namespace {

using Square = float[kBand][kBand];

/// Eliminating by 1 / pivot keeps the square roots off the chain that each pivot waits for.
EIGEN_ALWAYS_INLINE void factor_square(const float* rows, std::size_t stride, const float* floors,
                                       Square& corner) {
  Square a;
  for (std::size_t r = 0; r < kBand; ++r) std::copy_n(rows + r * stride, kBand, a[r]);
  for (std::size_t r = 0; r < kBand; ++r) {
    const float reciprocal = floors[r] > 1e-36F ? 1.0F / std::max(a[r][r], floors[r]) : 0.0F;
    corner[r][r] = std::sqrt(reciprocal);
    for (std::size_t s = r + 1; s < kBand; ++s) {
      corner[r][s] = -a[r][s] * corner[r][r];
      for (std::size_t t = s; t < kBand; ++t) a[s][t] -= a[r][s] * a[r][t] * reciprocal;
    }
  }
}

/// Substitution within a band: down its rows for U⁻ᵀ, and up them for U⁻¹.
template <bool IsDownward, std::size_t N>
EIGEN_ALWAYS_INLINE void substitute(const Square& corner, Patch<N>& patch) {
  for (std::size_t step = 0; step < kBand; ++step) {
    const std::size_t r = IsDownward ? step : kBand - 1 - step;
    for (Pack& cell : patch.cell[r]) cell = cell * Pack::all(corner[r][r]);
    for (std::size_t later = step + 1; later < kBand; ++later) {
      const std::size_t s = IsDownward ? later : kBand - 1 - later;
      const Pack factor = Pack::all(IsDownward ? corner[r][s] : corner[s][r]);
      for (std::size_t c = 0; c < N; ++c)
        patch.cell[s][c] = madd(factor, patch.cell[r][c], patch.cell[s][c]);
    }
  }
}

constexpr std::size_t register_of(std::size_t column) { return column - column % kLanes; }

}  // namespace

void Factor::reserve(std::size_t size) {
  cells_.reshape(size, size);
  corners_.reserve(size / kBand + 1);
}

void Factor::poll_if_large(const Execution& execution) const {
  if (cells_.rows() >= 512) poll(execution);
}

void Factor::take_system(const Block& matrix, Indices indices) {
  take_cells(matrix, indices, indices, cells_);
}

void Factor::factorise(const Execution& execution) {
  const std::size_t stride = cells_.stride();
  corners_.resize(round_up(cells_.rows(), kBand) / kBand);
  for (std::size_t i = 0; i < cells_.rows(); i += kBand) {
    poll_if_large(execution);
    float* band = cells_.row(i);
    float floors[kBand];
    for (std::size_t r = 0; r < kBand; ++r) floors[r] = kLeastPivot * band[r * stride + i + r];
    for_strips<kPatchWidth>(register_of(i), stride, [&]<std::size_t N>(std::size_t col) {
      Patch<N> patch(cells_.row(0) + i, 1, stride, cells_.row(0) + col, stride, i);
      patch.subtract_from(band + col, stride);
      patch.store(band + col, stride);
    });
    Square& corner = corners_[i / kBand].cell;
    factor_square(band + i, stride, floors, corner);
    // What is not of U is cleared, so that the vector solves can take whole registers.
    float keep[kPadding];
    const std::size_t first = i - i % kPadding;
    for (std::size_t c = 0; c < kPadding; ++c) keep[c] = first + c < i + kBand ? 0.0F : 1.0F;
    for_strips<1>(register_of(i), stride, [&]<std::size_t N>(std::size_t col) {
      Patch<N> patch(nullptr, 0, 0, nullptr, 0, 0);
      patch.subtract_from(band + col, stride);
      if (col < first + kPadding) {
        const auto mask = simd::pcmp_le(simd::broadcast(1.0F), simd::load(keep + col - first));
        for (auto& row : patch.cell) row[0].lanes = simd::pand(row[0].lanes, mask);
      }
      substitute<true>(corner, patch);
      patch.store(band + col, stride);
    });
  }
}

void Factor::solve_lower(Block& block, const Execution& execution) const {
  for_strips<kPatchWidth>(0, block.stride(), [&]<std::size_t N>(std::size_t col) {
    poll_if_large(execution);
    for (std::size_t i = 0; i < cells_.rows(); i += kBand) {
      Patch<N> patch(cells_.row(0) + i, 1, cells_.stride(), block.row(0) + col, block.stride(), i);
      patch.subtract_from(block.row(i) + col, block.stride());
      substitute<true>(corners_[i / kBand].cell, patch);
      patch.store(block.row(i) + col, block.stride());
    }
  });
}

void Factor::solve_upper(Block& block, const Execution& execution) const {
  const std::size_t size = cells_.rows();
  for_strips<kPatchWidth>(0, block.stride(), [&]<std::size_t N>(std::size_t col) {
    poll_if_large(execution);
    for (std::size_t band = corners_.size(); band-- > 0;) {
      const std::size_t i = band * kBand;
      const std::size_t below = std::min(i + kBand, size - 1);
      Patch<N> patch(cells_.row(i) + below, cells_.stride(), 1, block.row(below) + col,
                     block.stride(), size - std::min(i + kBand, size));
      patch.subtract_from(block.row(i) + col, block.stride());
      substitute<false>(corners_[band].cell, patch);
      patch.store(block.row(i) + col, block.stride());
    }
  });
}

void Factor::solve_lower(float* vector) const {
  for (std::size_t i = 0; i < cells_.rows(); i += kBand) {
    const Square& corner = corners_[i / kBand].cell;
    float solved[kBand];
    std::copy_n(vector + i, kBand, solved);
    for (std::size_t r = 0; r < kBand; ++r) {
      solved[r] *= corner[r][r];
      for (std::size_t s = r + 1; s < kBand; ++s) solved[s] += corner[r][s] * solved[r];
    }
    for (std::size_t col = register_of(i + kBand); col < cells_.stride(); col += kLanes) {
      Pack sum = Pack::all(0.0F);
      for (std::size_t r = 0; r < kBand; ++r)
        sum = madd(Pack::all(solved[r]), Pack::at(cells_.row(i + r) + col), sum);
      (Pack::at(vector + col) - sum).store(vector + col);
    }
    std::copy_n(solved, kBand, vector + i);
  }
}

void Factor::solve_upper(float* vector) const {
  for (std::size_t band = corners_.size(); band-- > 0;) {
    const std::size_t i = band * kBand;
    Pack sums[kBand];
    for (Pack& sum : sums) sum = Pack::all(0.0F);
    for (std::size_t col = register_of(i + kBand); col < cells_.stride(); col += kLanes) {
      for (std::size_t r = 0; r < kBand; ++r)
        sums[r] = madd(Pack::at(cells_.row(i + r) + col), Pack::at(vector + col), sums[r]);
    }
    const Square& corner = corners_[band].cell;
    float solved[kBand];
    for (std::size_t r = kBand; r-- > 0;) {
      solved[r] = vector[i + r] - total(sums[r]);
      for (std::size_t s = kBand - 1; s > r; --s) solved[r] += corner[r][s] * solved[s];
      solved[r] *= corner[r][r];
    }
    std::copy_n(solved, kBand, vector + i);
  }
}

}  // namespace skillinfer::single
