#include "assessment/reference.hpp"

#include <algorithm>
#include <numeric>

#include "gaussian/covariance.hpp"
#include "support/columns.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"

namespace skillinfer::assessment {
namespace {

constexpr Index kFeaturesForShrinkage = 400;
constexpr double kLeastShrinkage = 0.1;

double median_or(std::vector<double> values, double otherwise) {
  if (values.empty()) return otherwise;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// Fills a hole from its column's regression on the rows' mean z-scores.
class Filler {
 public:
  Filler(ConstMatrix rows, const ColumnSummary& columns, const Execution& execution)
      : rows_(rows), mean_(columns.mean), slope_(rows.cols, 0.0), score_(rows.rows, 0.0) {
    std::vector<double> means;
    std::copy_if(mean_.begin(), mean_.end(), std::back_inserter(means),
                 [](double mean) { return !std::isnan(mean); });
    const double typical = median_or(means, 0.0);
    for (double& mean : mean_) mean = std::isnan(mean) ? typical : mean;
    // Each sum starts from one row at the mean, so that thin evidence gives a weak slope.
    std::vector<double> squares(rows.cols, 1.0);
    for (std::size_t i = 0; i < rows.rows; ++i) {
      poll(execution);
      double count = 1.0;
      for (std::size_t j = 0; j < rows.cols; ++j) {
        if (std::isnan(rows(i, j)) || !columns.varies(j)) continue;
        score_[i] += (rows(i, j) - mean_[j]) / columns.std[j];
        ++count;
      }
      score_[i] /= count;
      for (std::size_t j = 0; j < rows.cols; ++j) {
        if (std::isnan(rows(i, j))) continue;
        slope_[j] += score_[i] * (rows(i, j) - mean_[j]);
        squares[j] += score_[i] * score_[i];
      }
    }
    for (std::size_t j = 0; j < rows.cols; ++j) slope_[j] /= squares[j];
  }

  double operator()(std::size_t i, std::size_t j) const {
    return std::isnan(rows_(i, j)) ? mean_[j] + slope_[j] * score_[i] : rows_(i, j);
  }

 private:
  ConstMatrix rows_;
  std::vector<double> mean_;
  std::vector<double> slope_;
  std::vector<double> score_;
};

/// The rows to keep, in ascending order of level. One without any value is left out.
std::vector<std::size_t> thinned_rows(const Table& table, const Filler& filled) {
  std::vector<double> levels(table.rows.rows, 0.0);
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    for (std::size_t j = 0; j < table.rows.cols; ++j) levels[i] += table.weights[j] * filled(i, j);
    const auto row = table.rows.row(i);
    if (std::any_of(row.begin(), row.end(), [](double x) { return !std::isnan(x); }))
      order.push_back(i);
  }
  require(!order.empty(), "the table has no value");
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return levels[a] < levels[b]; });
  if (order.size() <= Reference::kMostRows) return order;
  std::vector<std::size_t> kept(Reference::kMostRows);
  for (std::size_t k = 0; k < kept.size(); ++k)
    kept[k] = order[k * (order.size() - 1) / (kept.size() - 1)];
  return kept;
}

/// Ledoit and Wolf's intensity, for what a line in the level leaves of evenly spaced features.
double residual_shrinkage(const Reference& reference, const Execution& execution) {
  const Index count = std::min(reference.features(), kFeaturesForShrinkage);
  const Eigen::VectorXd direction =
      (reference.levels.array() - reference.levels.mean()).matrix().normalized();
  RowMatrix residuals(reference.rows(), count);
  for (Index c = 0; c < count; ++c) {
    const Eigen::VectorXd column = reference.cells.row(c * reference.features() / count);
    residuals.col(c) = column - direction * direction.dot(column);
  }
  const ColumnSummary summary = summarize_columns(view_of(residuals), execution);
  const Standardised standardised(view_of(residuals), summary);
  if (standardised.cols() < 2 || reference.rows() < 4) return 1.0;
  return std::max(fit_ledoit_wolf(standardised, execution).shrinkage, kLeastShrinkage);
}

}  // namespace

Reference::Reference(const Table& table, const Execution& execution)
    : weights(as_eigen(table.weights).transpose()), costs(as_eigen(table.costs).transpose()) {
  const std::size_t size = table.rows.cols;
  require(table.weights.size() == size && table.costs.size() == size,
          "weights and costs need a value for each feature");
  require(table.groups.empty() || table.groups.size() == table.rows.rows,
          "groups needs a value for each row");
  const ColumnSummary columns = summarize_columns(table.rows, execution);
  const Filler filled(table.rows, columns, execution);
  const std::vector<std::size_t> kept = thinned_rows(table, filled);
  for (const std::size_t i : kept)
    groups.push_back(table.groups.empty() ? static_cast<std::int64_t>(i) : table.groups[i]);

  std::vector<double> ranges;
  std::vector<double> minima;
  for (std::size_t j = 0; j < size; ++j) {
    if (!columns.varies(j)) continue;
    ranges.push_back(columns.max[j] - columns.min[j]);
    minima.push_back(columns.min[j]);
  }
  const double usual_range = median_or(ranges, 1.0);
  const double usual_least = median_or(minima, 0.0);

  cells.resize(std::ssize(weights), std::ssize(kept));
  least.resize(features());
  range.resize(features());
  lost_variance.resize(features());
  std::size_t binary_count = 0;
  for (std::size_t j = 0; j < size; ++j) {
    if (j % 1024 == 0) poll(execution);
    const auto f = static_cast<Index>(j);
    double holes = 0.0;
    bool has_two_values = columns.varies(j) && columns.count[j] > 2.0;
    for (Index k = 0; k < rows(); ++k) {
      const std::size_t i = kept[static_cast<std::size_t>(k)];
      const double cell = table.rows(i, j);
      cells(f, k) = filled(i, j);
      holes += std::isnan(cell) ? 1.0 / static_cast<double>(rows()) : 0.0;
      has_two_values &= !(cell > columns.min[j] && cell < columns.max[j]);
    }
    is_binary.push_back(has_two_values);
    binary_count += has_two_values ? 1 : 0;
    least[f] = columns.varies(j) ? columns.min[j] : usual_least;
    range[f] = columns.varies(j) ? columns.max[j] - columns.min[j] : usual_range;
    const double spread = columns.count[j] > 1.0 ? columns.std[j] : usual_range / 2.0;
    lost_variance[f] = holes * spread * spread;
    missing_share += holes * std::abs(weights[f]);
  }
  missing_share /= weights.lpNorm<1>();
  // Among questions, one that every row gets wrong is still a question.
  for (std::size_t j = 0; j < size && 2 * binary_count > ranges.size(); ++j) {
    if (!columns.varies(j)) is_binary[j] = true;
  }
  levels = cells.transpose() * weights;
  level_std = std::sqrt((levels.array() - levels.mean()).square().mean());
  shrinkage = residual_shrinkage(*this, execution);
  clusters = find_clusters(cells, least, range, execution);
}

}  // namespace skillinfer::assessment
