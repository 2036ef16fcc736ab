#include "distribution_scores.hpp"

#include "conditioner.hpp"
#include "normal.hpp"
#include "parallel.hpp"
#include "require.hpp"

namespace skillinfer {
namespace {

constexpr double kZ90 = 1.6448536269514722;

/// One row's scored cells, packed so that every lane does useful work.
struct PackedCells {
  RowSplit split;
  AlignedVector<double> error;
  AlignedVector<double> std;
  AlignedVector<double> log_density;
  AlignedVector<double> crps;

  explicit PackedCells(std::size_t features)
      : error(round_up(features, simd::kDoubles), 0.0),
        std(error.size(), 1.0),
        log_density(error.size()),
        crps(error.size()) {}

  // CRPS = σ [z (2 Φ(z) − 1) + 2 φ(z) − 1 / √π], after Gneiting and Raftery (2007).
  void score(std::size_t count) {
    using namespace simd;
    for (std::size_t k = 0; k < count; k += kDoubles) {
      const Doubles sigma = load(&std[k]);
      const Doubles z = pdiv(load(&error[k]), sigma);
      const Doubles exponent = pmadd(pmul(z, z), broadcast(-0.5), broadcast(-kHalfLogTwoPi));
      store(&log_density[k], psub(exponent, plog(sigma)));
    }
    for (std::size_t k = 0; k < count; k += kDoubles) {
      const Doubles sigma = load(&std[k]);
      const Doubles distance = load(&error[k]);
      const NormalTail normal = normal_tail(pdiv(distance, sigma));
      const Doubles inside = pmadd(normal.tail, broadcast(-2.0), broadcast(1.0));
      const Doubles rest = pmadd(normal.density, broadcast(2.0), broadcast(-kInverseRootPi));
      store(&crps[k], pmadd(distance, inside, pmul(sigma, rest)));
    }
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
      packed.split.assign(truth.row(i));
      const Indices scored = packed.split.observed();
      for (std::size_t k = 0; k < scored.size(); ++k) {
        const auto j = static_cast<std::size_t>(scored[k]);
        packed.error[k] = std::abs(truth(i, j) - mean(i, j));
        packed.std[k] = std(i, j);
      }
      packed.score(scored.size());
      for (std::size_t k = 0; k < scored.size(); ++k) {
        const auto j = static_cast<std::size_t>(scored[k]);
        const double error = packed.error[k];
        const double sigma = packed.std[k];
        if (std::isnan(error + sigma)) continue;
        const double at_point_mass = error > 0.0 ? -kInfinity : kInfinity;
        cells.covered(i, j) = static_cast<double>(error <= kZ90 * sigma);
        cells.log_likelihood(i, j) = sigma > 0.0 ? packed.log_density[k] : at_point_mass;
        cells.crps(i, j) = sigma > 0.0 ? packed.crps[k] : error;
      }
    }
  };
  for_blocks(
      truth.rows, block_size(64 * truth.cols), execution, [&] { return PackedCells(truth.cols); },
      score_block);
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
