#include "gaussian/sweep.hpp"

#include "gaussian/residual.hpp"
#include "linalg/corner.hpp"
#include "support/constants.hpp"

namespace skillinfer {
namespace {

/// Calls body(first column) for tiles that cover the columns; the last may overlap its neighbour.
/// Passes go to and fro, so that each starts on the columns that are still in the L1 cache.
template <class Body>
EIGEN_ALWAYS_INLINE void for_each_tile(std::size_t columns, std::size_t pass, Body body) {
  const std::size_t tiles = (columns + Tile::kWidth - 1) / Tile::kWidth;
  for (std::size_t t = 0; t < tiles; ++t) {
    const std::size_t tile = pass % 2 == 0 ? t : tiles - 1 - t;
    body(std::min(tile * Tile::kWidth, columns - Tile::kWidth));
  }
}

}  // namespace

void Sweep::solve_rows(ConstMatrix covariance, Indices features, std::size_t first_row,
                       std::span<const double> noise) {
  const std::size_t size = covariance.cols;
  double* v = v_.data();
  double* block = block_.data();
  std::array<std::size_t, kBlock> feature{};
  std::array<const double*, kBlock> source{};
  for (std::size_t r = 0; r < kBlock; ++r) {
    feature[r] = static_cast<std::size_t>(features[std::min(r, features.size() - 1)]);
    source[r] = covariance.row(feature[r]).data();
  }
  for (std::size_t k = 0; k < first_row; ++k) {
    for (std::size_t r = 0; r < kBlock; ++r) block[k * kBlock + r] = -v[k * size + feature[r]];
  }

  std::array<double, kBlock * kBlock> schur{};
  std::array<double, kBlock> floors{};
  for (std::size_t r = 0; r < kBlock; ++r) {
    for (std::size_t s = 0; s < kBlock; ++s) schur[r * kBlock + s] = source[r][feature[s]];
    double& diagonal = schur[r * kBlock + r];
    floors[r] = r < features.size() ? pivot_floor(diagonal) : kInfinity;
    diagonal += noise[feature[r]] * noise[feature[r]];
  }
  double* z = z_.data();
  for (std::size_t s = 0; s < kBlock; s += narrow::kDoubles) {
    narrow::Doubles sums[kBlock];
    for (std::size_t r = 0; r < kBlock; ++r) sums[r] = narrow::load(&schur[r * kBlock + s]);
    narrow::Doubles whitened = narrow::load(z + first_row + s);
    for (std::size_t k = 0; k < first_row; ++k) {
      const narrow::Doubles negated = narrow::load(block + k * kBlock + s);
      const narrow::Doubles plain = simd::pnegate(negated);
      for (std::size_t r = 0; r < kBlock; ++r) {
        sums[r] = simd::pmadd(narrow::broadcast(block[k * kBlock + r]), plain, sums[r]);
      }
      whitened = simd::pmadd(negated, narrow::broadcast(z[k]), whitened);
    }
    for (std::size_t r = 0; r < kBlock; ++r) narrow::store(&schur[r * kBlock + s], sums[r]);
    narrow::store(z + first_row + s, whitened);
  }
  double* corner = block + first_row * kBlock;
  factor_corner(schur.data(), kBlock, floors.data(), corner);
  solve_corner(corner, z + first_row);

  std::array<const double*, kBlock> ahead{};
  for (std::size_t r = 0; r < kBlock; ++r) {
    const auto next = features[std::min(kBlock + r, features.size() - 1)];
    ahead[r] = covariance.row(static_cast<std::size_t>(next)).data();
  }
  for_each_tile(size, first_row / kBlock, [&](std::size_t column) {
    for (const double* row : ahead) {
      Eigen::internal::prefetch(row + column);
      Eigen::internal::prefetch(row + column + Tile::kWidth / 2);
    }
    Tile tile{};
    for (std::size_t r = 0; r < kBlock; ++r) tile.load_row(r, source[r] + column);
    tile.add_products<kBlock>(block, v + column, first_row, size);
    solve_corner(corner, tile);
    tile.store(v + first_row * size + column, size);
  });
}

void Sweep::condition(std::span<const double> prior_mean, ConstMatrix covariance, Indices observed,
                      std::span<const double> row, std::span<const double> noise, double* mean,
                      double* variance) {
  const std::size_t size = covariance.cols;
  const std::size_t depth = round_up(observed.size(), kBlock);
  v_.resize(std::max(v_.size(), (depth + 1) * size));
  block_.resize(std::max(block_.size(), depth * kBlock));
  z_.assign(depth, 0.0);
  for (std::size_t k = 0; k < observed.size(); ++k) z_[k] = residual(row, prior_mean, observed[k]);
  for (std::size_t first = 0; first < depth; first += kBlock) {
    solve_rows(covariance, observed.subspan(first), first, noise);
  }

  for_each_tile(size, depth / kBlock, [&](std::size_t column) {
    Projection sums{};
    sums.add(z_.data(), &v_[column], observed.size(), size);
    for (std::size_t c = 0; c < Tile::kRegisters; ++c) {
      const std::size_t j = column + c * simd::kDoubles;
      simd::store(mean + j, simd::padd(simd::load(&prior_mean[j]), sums.shift[c]));
      simd::store(variance + j, sums.explained[c]);
    }
  });
  for (std::size_t j = 0; j < size; ++j)
    variance[j] = std::max(covariance(j, j) - variance[j], 0.0);
}

}  // namespace skillinfer
