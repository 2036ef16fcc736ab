#include "adaptive/training_set.hpp"

#include <algorithm>

#include "gaussian/covariance.hpp"
#include "gaussian/low_rank_fit.hpp"
#include "support/require.hpp"

namespace skillinfer::adaptive {
namespace {

// EM stops early here: that regularises, and the calibration is measured with it as it is.
constexpr std::size_t kEmSteps = 30;
constexpr double kRowsOfPooledSpread = 8.0;

/// Logits share a unit, so a column with few rows borrows the others' typical spread.
void pool_spreads(const Logit& logit, ColumnSummary& summary) {
  std::vector<std::size_t> columns;
  std::vector<double> logs;
  for (std::size_t j = 0; j < summary.std.size(); ++j) {
    if (!logit.is_warped(static_cast<Index>(j)) || !summary.varies(j)) continue;
    columns.push_back(j);
    logs.push_back(std::log(summary.std[j]));
  }
  if (logs.empty()) return;
  std::sort(logs.begin(), logs.end());
  const double median = (logs[logs.size() / 2] + logs[(logs.size() - 1) / 2]) / 2.0;
  for (const std::size_t j : columns) {
    const double share = summary.count[j] / (summary.count[j] + kRowsOfPooledSpread);
    summary.std[j] = std::exp(share * std::log(summary.std[j]) + (1.0 - share) * median);
  }
}

std::vector<double> fit_packed(const RowMatrix& rows, const ColumnSummary& summary,
                               const Overlap& overlap, const Execution& execution) {
  Gaussian fitted = fit(view_of(rows), summary, {Estimator::kLedoitWolf, kEmSteps}, execution);
  overlap.separate_blocks({fitted.covariance.data(), fitted.mean.size(), fitted.mean.size()});
  // An inner fold may leave a column empty.
  std::replace_if(
      fitted.mean.begin(), fitted.mean.end(), [](double m) { return std::isnan(m); }, 0.5);
  fitted.mean.insert(fitted.mean.end(), fitted.covariance.begin(), fitted.covariance.end());
  return std::move(fitted.mean);
}

/// `std` gets the filled cells' standard deviations, if there are holes.
ImputedTable impute(RowMatrix rows, std::span<const double> packed, RowMatrix& std,
                    const Execution& execution) {
  const auto size = static_cast<std::size_t>(rows.cols());
  require(packed.size() == size + size * size, "the adaptive model belongs to another table");
  const GaussianView gaussian{packed.first(size), {packed.data() + size, size, size}};
  if (rows.hasNaN()) {
    RowMatrix filled(rows.rows(), rows.cols());
    std.resizeLike(filled);
    condition(gaussian, view_of(rows), std::vector(size, 0.0), writable_view_of(filled),
              writable_view_of(std), execution);
    rows = std::move(filled);
  }
  return {as_eigen(gaussian.mean), as_eigen(gaussian.covariance), std::move(rows)};
}

/// What the low-rank EM puts in each hole, row by row.
std::vector<double> fit_fills(const RowMatrix& rows, const Execution& execution) {
  std::vector<double> fills;
  if (!rows.hasNaN()) return fills;
  const ConstMatrix table = view_of(rows);
  const ColumnSummary summary = summarize_columns(table, execution);
  const auto [gaussian, row_weight] =
      fit_low_rank(table, summary, {Estimator::kLedoitWolf, kEmSteps}, execution);
  const ConstMatrix factor = LowRankView(gaussian.low_rank).factor;
  for (std::size_t i = 0; i < table.rows; ++i) {
    for (std::size_t j = 0; j < table.cols; ++j) {
      if (!std::isnan(table(i, j))) continue;
      const double fill = gaussian.mean[j] + (row_weight > 0.0 ? factor(j, i) / row_weight : 0.0);
      fills.push_back(std::isnan(fill) ? 0.5 : fill);  // an inner fold may leave a column empty
    }
  }
  return fills;
}

RowMatrix with_fills(RowMatrix rows, std::span<const double> fills) {
  require(rows.array().isNaN().count() == std::ssize(fills),
          "the adaptive model belongs to another table");
  auto fill = fills.begin();
  for (double& cell : std::span(rows.data(), static_cast<std::size_t>(rows.size()))) {
    if (std::isnan(cell)) cell = *fill++;
  }
  return rows;
}

/// Fills in the table, its Gaussians and its trend. Returns the filled cells' variances, if any.
RowMatrix prepare_narrow(TrainingSet& training, const RowMatrix& rows, const State& state,
                         const Execution& execution) {
  const Logit& logit = training.scale.logit();
  RowMatrix spread;
  if (logit.any_warped())
    training.logit = impute(logit.warp(rows), state.warped, spread, execution);
  const ImputedTable& plain = training.plain = impute(rows, state.plain, spread, execution);
  training.trend = Trend(plain);
  training.variances = plain.covariance.diagonal().transpose();
  if (rows.size() > 0) training.mean_variance = plain.covariance.diagonal().mean();
  return spread.cwiseAbs2();
}

/// Likewise, with factors in place of the Gaussians.
RowMatrix prepare_wide(TrainingSet& training, const RowMatrix& rows, const State& state,
                       const Execution& execution) {
  ImputedTable& plain = training.plain;
  plain.rows = with_fills(rows, state.plain);
  plain.mean.setZero(rows.cols());
  for (Index i = 0; i < rows.rows(); ++i) plain.mean += plain.rows.row(i).array();
  plain.mean /= static_cast<double>(rows.rows());
  const Factors& factors = training.factors = Factors(plain, training.real, execution);
  training.trend = Trend(plain, factors);
  training.variances = factors.specific + factors.loadings.array().square().colwise().sum();
  training.mean_variance = training.variances.mean();
  if (!training.has_holes()) return {};
  RowMatrix variances(rows.rows(), rows.cols());
  for (Index i = 0; i < rows.rows(); ++i)
    variances.row(i) = rows.row(i).array().isNaN().select(factors.specific, 0.0);
  return variances;
}

}  // namespace

State fit_gaussians(const Scale& scale, const RowMatrix& rows, const Execution& execution) {
  State state;
  if (scale.is_wide()) {
    state.plain = fit_fills(rows, execution);
    return state;
  }
  const Overlap overlap(rows);
  state.plain = fit_packed(rows, summarize_columns(view_of(rows), execution), overlap, execution);
  if (scale.logit().any_warped()) {
    const RowMatrix logits = scale.logit().warp(rows);
    ColumnSummary summary = summarize_columns(view_of(logits), execution);
    pool_spreads(scale.logit(), summary);
    state.warped = fit_packed(logits, summary, overlap, execution);
  }
  return state;
}

RowMatrix fill_holes(const Scale& scale, const RowMatrix& rows, const State& state,
                     const Execution& execution) {
  if (scale.is_wide()) return with_fills(rows, state.plain);
  RowMatrix unused;
  return impute(rows, state.plain, unused, execution).rows;
}

TrainingSet::TrainingSet(const Scale& rows_scale, const RowMatrix& rows, const State& state,
                         const Execution& execution)
    : scale(rows_scale), overlap(rows, scale.is_wide()) {
  if (rows.hasNaN()) {
    real.resize(static_cast<std::size_t>(rows.size()));
    std::transform(rows.data(), rows.data() + rows.size(), real.begin(),
                   [](double value) { return std::isnan(value) ? 0 : 1; });
    for (auto row = real.begin(); row != real.end(); row += rows.cols())
      real_counts.push_back(static_cast<std::size_t>(std::count(row, row + rows.cols(), 1)));
  }
  const auto prepare = scale.is_wide() ? prepare_wide : prepare_narrow;
  const RowMatrix filled_variances = prepare(*this, rows, state, execution);
  centred = CentredTable(plain);
  tiles = as_tiles(centred, filled_variances, execution);
  if (scale.is_wide()) return;
  centred_logit = CentredTable(logit);
  trust = trust_in_cells(real, view_of(rows).cols);
  mixture = Mixture(centred.rows, tiles, execution);
}

}  // namespace skillinfer::adaptive
