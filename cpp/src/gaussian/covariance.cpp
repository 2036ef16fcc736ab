#include "gaussian/covariance.hpp"

#include <algorithm>
#include <numeric>

#include "gaussian/em.hpp"
#include "gaussian/low_rank_fit.hpp"
#include "linalg/gram.hpp"
#include "linalg/low_rank.hpp"
#include "support/require.hpp"
#include "support/simd.hpp"

namespace skillinfer {
namespace {

Gaussian centred_gaussian(std::size_t size, std::vector<double> covariance) {
  return {std::vector(size, 0.0), std::move(covariance), std::vector(size, 1.0)};
}

Gaussian fit_sample(const Standardised& table, const Execution& execution) {
  const auto read = [&](std::size_t i, std::span<double> row) { table.read(i, row); };
  std::vector<double> covariance = gram_matrix(table.rows(), table.cols(), read, execution);
  for (double& entry : covariance) entry /= static_cast<double>(table.rows() - 1);
  return centred_gaussian(table.cols(), std::move(covariance));
}

}  // namespace

Standardised::Standardised(ConstMatrix rows, const ColumnSummary& summary)
    : rows_(rows), summary_(summary) {
  for (std::size_t j = 0; j < rows.cols; ++j) {
    if (!summary.varies(j)) continue;
    columns_.push_back(j);
    mean_.push_back(summary.mean[j]);
    inverse_std_.push_back(1.0 / summary.std[j]);
  }
}

void Standardised::read(std::size_t row, std::span<double> out) const {
  const double* cells = rows_.row(row).data();
  if (cols() < rows_.cols) {
    for (std::size_t c = 0; c < cols(); ++c) out[c] = cells[columns_[c]];
    cells = out.data();
  }
  for (std::size_t c = 0; c < out.size(); ++c) out[c] = (cells[c] - mean_[c]) * inverse_std_[c];
}

Gaussian Standardised::restore(Gaussian standardised) const {
  const std::size_t width = rows_.cols;
  std::vector<double> mean = summary_.mean;
  std::vector<double> covariance(width * width, 0.0);
  std::vector<double> inflation(width, 1.0);
  for (std::size_t a = 0; a < cols(); ++a) {
    const std::size_t i = columns_[a];
    mean[i] += summary_.std[i] * standardised.mean[a];
    inflation[i] = standardised.inflation[a];
    for (std::size_t b = 0; b < cols(); ++b) {
      const std::size_t j = columns_[b];
      covariance[i * width + j] =
          standardised.covariance[a * cols() + b] * (summary_.std[i] * summary_.std[j]);
    }
  }
  standardised.mean = std::move(mean);
  standardised.covariance = std::move(covariance);
  standardised.inflation = std::move(inflation);
  return standardised;
}

// With S = Zᵀ Z / n and target m I, m = tr S / p, the shrinkage is min(b, d) / d, where
// d = ‖S − m I‖² and b = (Σ ‖z‖⁴ / n − ‖S‖²) / n.
double ledoit_wolf_shrinkage(std::size_t rows, std::size_t cols, double squares, double trace,
                             double fourth_powers) {
  if (cols < 2) return 0.0;
  const auto n = static_cast<double>(rows);
  const double target = trace / static_cast<double>(cols);
  const double distance = squares - static_cast<double>(cols) * target * target;
  const double error = (fourth_powers / n - squares) / n;
  return distance > 0.0 ? std::clamp(error / distance, 0.0, 1.0) : 0.0;
}

Gaussian fit_ledoit_wolf(const Standardised& table, const Execution& execution) {
  std::vector<double> fourth_powers(table.rows());
  const auto read = [&](std::size_t i, std::span<double> row) {
    table.read(i, row);
    Eigen::Map<Eigen::VectorXd> values(row.data(), std::ssize(row));
    double squares = values.squaredNorm();
    if (std::isnan(squares)) {
      for (double& value : row) value = std::isnan(value) ? 0.0 : value;
      squares = values.squaredNorm();
    }
    fourth_powers[i] = squares * squares;
  };
  Gaussian fitted =
      centred_gaussian(table.cols(), gram_matrix(table.rows(), table.cols(), read, execution));
  if (table.cols() < 2) {
    for (double& entry : fitted.covariance) entry /= static_cast<double>(table.rows());
    return fitted;
  }
  const auto size = static_cast<Eigen::Index>(table.cols());
  const auto n = static_cast<double>(table.rows());
  Eigen::Map<Eigen::MatrixXd> sample(fitted.covariance.data(), size, size);
  sample /= n;
  const double target = sample.trace() / static_cast<double>(size);
  fitted.shrinkage =
      ledoit_wolf_shrinkage(table.rows(), table.cols(), sample.squaredNorm(), sample.trace(),
                            std::accumulate(fourth_powers.begin(), fourth_powers.end(), 0.0));
  sample *= 1.0 - fitted.shrinkage;
  sample.diagonal().array() += fitted.shrinkage * target;
  return fitted;
}

bool needs_em(ConstMatrix rows, const ColumnSummary& summary) {
  require(rows.rows > 0 && rows.cols > 0, "a population needs rows and features");
  require(summary.count.size() == rows.cols, "the summary belongs to another table");
  bool has_holes = false;
  for (std::size_t j = 0; j < rows.cols; ++j) {
    require(
        !std::isinf(summary.min[j]) && !std::isinf(summary.max[j]) && !std::isinf(summary.std[j]),
        "a cell is infinite, or too large to square");
    has_holes |= summary.varies(j) && summary.count[j] < static_cast<double>(rows.rows);
  }
  return has_holes;
}

Gaussian fit(ConstMatrix rows, const ColumnSummary& summary, const FitOptions& options,
             const Execution& execution) {
  const bool has_holes = needs_em(rows, summary);
  const Standardised table(rows, summary);
  if (has_holes) return table.restore(fit_em(table, options.max_iterations, execution));
  if (options.estimator == Estimator::kSample) return table.restore(fit_sample(table, execution));
  return table.restore(fit_ledoit_wolf(table, execution));
}

Gaussian fit(ConstMatrix rows, const FitOptions& options, const Execution& execution) {
  const ColumnSummary summary = summarize_columns(rows, execution);
  if (!is_wide(rows.rows, rows.cols)) return fit(rows, summary, options, execution);
  Gaussian fitted = fit_low_rank(rows, summary, options, execution).gaussian;
  if (options.dense && rows.cols <= kMostDenseFeatures)
    fitted.covariance = to_dense(fitted.low_rank, execution);
  return fitted;
}

}  // namespace skillinfer
