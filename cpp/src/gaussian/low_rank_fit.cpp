#include "gaussian/low_rank_fit.hpp"

#include <algorithm>

#include "gaussian/low_rank_em.hpp"
#include "linalg/dense.hpp"
#include "linalg/gram.hpp"
#include "support/constants.hpp"
#include "support/require.hpp"

namespace skillinfer {
namespace {

constexpr std::size_t kRowsAtOnce = 8;  // a cache line of the transpose

/// Writes F wherever the table has a value, and leaves its other entries.
void write_deviations(ConstMatrix rows, std::span<const double> mean, double weight,
                      Matrix factor) {
  for (std::size_t first = 0; first < rows.rows; first += kRowsAtOnce) {
    const std::size_t end = std::min(rows.rows, first + kRowsAtOnce);
    for (std::size_t j = 0; j < rows.cols; ++j) {
      for (std::size_t i = first; i < end; ++i) {
        if (!std::isnan(rows(i, j))) factor(j, i) = weight * (rows(i, j) - mean[j]);
      }
    }
  }
}

// Z Zᵀ has the eigenvalues of Zᵀ Z, and the rows' squared lengths on its diagonal.
double shrinkage_by_rows(ConstMatrix deviations, const ColumnSummary& summary, std::size_t varying,
                         const Execution& execution) {
  std::vector<double> weights(deviations.rows, 0.0);
  for (std::size_t j = 0; j < weights.size(); ++j) {
    if (summary.varies(j)) weights[j] = 1.0 / summary.std[j];
  }
  const auto read = [&](std::size_t j, std::span<double> out) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = deviations(j, i) * weights[j];
  };
  const std::size_t size = deviations.cols;
  const std::vector<double> cells = gram_matrix(deviations.rows, size, read, execution);
  const auto gram = as_eigen(ConstMatrix{cells.data(), size, size});
  const auto n = static_cast<double>(size);
  return ledoit_wolf_shrinkage(size, varying, gram.squaredNorm() / (n * n), gram.trace() / n,
                               gram.diagonal().squaredNorm());
}

}  // namespace

LowRankFit fit_low_rank(ConstMatrix rows, const ColumnSummary& summary, const FitOptions& options,
                        const Execution& execution) {
  const bool has_holes = needs_em(rows, summary);
  const Standardised table(rows, summary);
  LowRankFit fitted{{summary.mean, {}, std::vector(rows.cols, 1.0)}};
  Gaussian& gaussian = fitted.gaussian;
  LowRank& sigma = gaussian.low_rank;
  sigma.diagonal.assign(rows.cols, 0.0);
  sigma.factor.assign(rows.cols * rows.rows, 0.0);
  const auto factor = [&] { return Matrix{sigma.factor.data(), rows.cols, sigma.rank()}; };
  const auto n = static_cast<double>(rows.rows);

  if (has_holes || options.estimator == Estimator::kLedoitWolf) {
    write_deviations(rows, summary.mean, 1.0, factor());
    gaussian.shrinkage = shrinkage_by_rows(factor(), summary, table.cols(), execution);
    fitted.row_weight = std::sqrt((1.0 - gaussian.shrinkage) / n);
  } else {
    fitted.row_weight = 1.0 / std::sqrt(std::max(n - 1.0, 1.0));
  }
  if (has_holes) {
    sigma.factor = std::vector<double>();
    fitted = fit_low_rank_em(table, summary, gaussian.shrinkage, options.max_iterations, execution);
  } else {
    for (const std::size_t j : table.columns())
      sigma.diagonal[j] = gaussian.shrinkage * summary.std[j] * summary.std[j];
  }
  // Also after EM, so that rebuild_factor gives the same bits.
  write_deviations(rows, gaussian.mean, fitted.row_weight, factor());
  return fitted;
}

std::vector<double> rebuild_factor(ConstMatrix rows, std::span<const double> mean,
                                   double row_weight, std::span<const double> rest) {
  constexpr const char* kMisfit = "the stored factor does not fit the table";
  const auto is_hole = [](double cell) { return std::isnan(cell); };
  const auto holes = static_cast<std::size_t>(
      std::count_if(rows.data, rows.data + rows.rows * rows.cols, is_hole));
  require(rows.cols > 0 && mean.size() == rows.cols && rest.size() >= holes, kMisfit);
  const std::size_t rank = rows.rows + (rest.size() - holes) / rows.cols;
  std::vector<double> factor(rows.cols * rank, kNaN);
  write_deviations(rows, mean, row_weight, {factor.data(), rows.cols, rank});
  require(std::ranges::count_if(factor, is_hole) == std::ssize(rest), kMisfit);
  const double* next = rest.data();
  for (double& entry : factor) {
    if (is_hole(entry)) entry = *next++;
  }
  return factor;
}

}  // namespace skillinfer
