#include "scores/distribution_scores.hpp"

#include "linalg/dense.hpp"
#include "scores/normal.hpp"
#include "support/constants.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"
#include "support/row_split.hpp"
#include "support/simd.hpp"

namespace skillinfer {
namespace {

constexpr double kZ90 = 1.6448536269514722;

/// One row's scored cells, packed so that every lane does useful work.
struct PackedCells {
  RowSplit split;
  AlignedVector<double> error;
  AlignedVector<double> std;
  AlignedVector<double> z;
  AlignedVector<double> crps;

  explicit PackedCells(std::size_t features)
      : error(round_up(features, simd::kDoubles), 0.0),
        std(error.size(), 1.0),
        z(error.size()),
        crps(error.size()) {}

  /// Packs the cells whose truth is known, and pads the last register with harmless ones.
  Indices pack(std::span<const double> truth, const double* mean, const double* spread) {
    split.assign(truth);
    const Indices scored = split.observed();
    for (std::size_t k = 0; k < scored.size(); ++k) {
      error[k] = std::abs(truth.data()[scored[k]] - mean[scored[k]]);
      std[k] = spread[scored[k]];
    }
    for (std::size_t k = scored.size(); k % simd::kDoubles != 0; ++k) error[k] = std[k] = 1.0;
    // CRPS = σ [z (2 Φ(z) − 1) + 2 φ(z) − 1 / √π], after Gneiting and Raftery (2007).
    using namespace simd;
    for (std::size_t k = 0; k < scored.size(); k += kDoubles) {
      const Doubles sigma = load(&std[k]);
      const Doubles distance = load(&error[k]);
      const Doubles is_exact = pcmp_eq(distance, broadcast(0.0));  // so that 0 / 0 is 0
      const Doubles z_score = pandnot(pdiv(distance, sigma), is_exact);
      const NormalTail normal = normal_tail(z_score);
      const Doubles inside = pmadd(normal.tail, broadcast(-2.0), broadcast(1.0));
      const Doubles rest = pmadd(normal.density, broadcast(2.0), broadcast(-kInverseRootPi));
      store(&z[k], z_score);
      store(&crps[k], pmadd(distance, inside, pmul(sigma, rest)));
    }
    return scored;
  }

  [[nodiscard]] double log_density(std::size_t k) const {
    if (std[k] == 0.0) return error[k] > 0.0 ? -kInfinity : kInfinity;
    return -0.5 * z[k] * z[k] - kHalfLogTwoPi - std::log(std[k]);
  }
};

}  // namespace

void score_gaussian_cells(ConstMatrix truth, ConstMatrix mean, ConstMatrix std,
                          CellScores<Matrix> cells, const Execution& execution) {
  require(same_shape(truth, mean) && same_shape(truth, std) && same_shape(truth, cells.covered) &&
              same_shape(truth, cells.log_likelihood) && same_shape(truth, cells.crps),
          "truth, prediction and std differ in shape");
  const auto score_block = [&](PackedCells& packed, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      for (const Matrix& out : {cells.covered, cells.log_likelihood, cells.crps}) {
        std::fill_n(out.row(i).begin(), out.cols, kNaN);
      }
      const Indices scored = packed.pack(truth.row(i), &mean(i, 0), &std(i, 0));
      for (std::size_t k = 0; k < scored.size(); ++k) {
        const auto j = static_cast<std::size_t>(scored[k]);
        if (std::isnan(packed.crps[k])) continue;
        cells.covered(i, j) = packed.z[k] <= kZ90 ? 1.0 : 0.0;
        cells.log_likelihood(i, j) = packed.log_density(k);
        cells.crps(i, j) = packed.crps[k];
      }
    }
  };
  for_blocks(
      truth.rows, block_size(64 * truth.cols), execution, [&] { return PackedCells(truth.cols); },
      score_block);
}

void average_gaussian_scores(ConstMatrix truth, ConstMatrix mean, ConstMatrix std,
                             std::span<const double> scale, Matrix means,
                             const Execution& execution) {
  require(same_shape(truth, mean) && same_shape(truth, std) && scale.size() == truth.cols &&
              means.rows == truth.rows && means.cols == 3,
          "truth, prediction and std differ in shape");
  const RowArray inverse_scale = as_eigen(scale).inverse();
  const auto average_block = [&](PackedCells& packed, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      const Indices scored = packed.pack(truth.row(i), &mean(i, 0), &std(i, 0));
      std::size_t covered = 0;
      double crps = 0.0;
      double log_likelihood = 0.0;
      // The widths are multiplied up, so that one logarithm serves many cells.
      double widths = 1.0;
      for (std::size_t k = 0; k < scored.size(); ++k) {
        const double shrink = inverse_scale[scored[k]];
        const double product = widths * (packed.std[k] * shrink);
        covered += packed.z[k] <= kZ90 ? 1 : 0;
        crps += packed.crps[k] * shrink;
        if (product > 1e-200 && product < 1e200) {
          log_likelihood -= 0.5 * packed.z[k] * packed.z[k] + kHalfLogTwoPi;
          widths = product;
        } else {
          log_likelihood += packed.log_density(k) - std::log(widths * shrink);
          widths = 1.0;
        }
      }
      const double count =
          scored.empty() || std::isnan(crps) ? kNaN : static_cast<double>(scored.size());
      means(i, 0) = static_cast<double>(covered) / count;
      means(i, 1) = (log_likelihood - std::log(widths)) / count;
      means(i, 2) = crps / count;
    }
  };
  for_blocks(
      truth.rows, block_size(64 * truth.cols), execution, [&] { return PackedCells(truth.cols); },
      average_block);
}

void average_cell_scores(ConstMatrix truth, CellScores<ConstMatrix> cells,
                         std::span<const double> scale, std::span<const double> log_shift,
                         Matrix means, const Execution& execution) {
  require(same_shape(truth, cells.covered) && same_shape(truth, cells.log_likelihood) &&
              same_shape(truth, cells.crps) && scale.size() == truth.cols &&
              log_shift.size() == truth.cols && means.rows == truth.rows && means.cols == 3,
          "the cell scores differ in shape from the truth");
  const auto average_block = [&](RowSplit& split, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      split.assign(truth.row(i));
      double covered = 0.0;
      double log_likelihood = 0.0;
      double crps = 0.0;
      for (const std::int32_t cell : split.observed()) {
        const auto j = static_cast<std::size_t>(cell);
        covered += cells.covered(i, j);
        log_likelihood += cells.log_likelihood(i, j) + log_shift[j];
        crps += cells.crps(i, j) / scale[j];
      }
      const double count =
          split.observed().empty() ? kNaN : static_cast<double>(split.observed().size());
      means(i, 0) = covered / count;
      means(i, 1) = log_likelihood / count;
      means(i, 2) = crps / count;
    }
  };
  for_blocks(
      truth.rows, block_size(8 * truth.cols), execution, [] { return RowSplit{}; }, average_block);
}

}  // namespace skillinfer
