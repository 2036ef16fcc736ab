#include "adaptive/scale.hpp"

#include <algorithm>

#include "support/require.hpp"

namespace skillinfer::adaptive {
namespace {

constexpr double kLogitPadding = 0.01;  // keeps a value on its bound finite

}  // namespace

Scale::Scale(const Table& table) : levels_(find_levels(table.rows)) {
  const ColumnSummary& summary = table.summary;
  require(table.lower.size() == table.rows.cols && table.upper.size() == table.rows.cols,
          "the bounds need a value for each feature");
  for (std::size_t c = 0; c < table.rows.cols; ++c) {
    if (summary.varies(c)) columns_.push_back(c);
  }
  for (RowArray* array : {&low_, &range_, &declared_lower_, &declared_upper_, &lower_, &upper_}) {
    array->resize(size());
  }
  for (Index j = 0; j < size(); ++j) {
    const std::size_t c = column(j);
    low_[j] = summary.min[c];
    range_[j] = summary.max[c] - summary.min[c];
    declared_lower_[j] = table.lower[c];
    declared_upper_[j] = table.upper[c];
    const bool is_discrete = !levels_[c].empty();
    const double edge = 0.5 / (summary.count[c] + 1.0);
    lower_[j] = is_discrete ? edge : (table.lower[c] - low_[j]) / range_[j];
    upper_[j] = is_discrete ? 1.0 - edge : (table.upper[c] - low_[j]) / range_[j];
    warped_.push_back(!is_discrete && std::isfinite(upper_[j] - lower_[j]));
  }
}

RowMatrix Scale::read(ConstMatrix rows) const {
  RowMatrix scaled(static_cast<Index>(rows.rows), size());
  for (Index i = 0; i < scaled.rows(); ++i) {
    const auto row = rows.row(static_cast<std::size_t>(i));
    for (Index j = 0; j < size(); ++j) scaled(i, j) = (row[column(j)] - low_[j]) / range_[j];
  }
  return scaled;
}

RowArray Scale::read_noise(std::span<const double> noise) const {
  RowArray scaled(size());
  for (Index j = 0; j < size(); ++j) scaled[j] = noise[column(j)] / range_[j];
  return scaled;
}

double Scale::restore(Index j, double value) const {
  return std::clamp(low_[j] + range_[j] * value, declared_lower_[j], declared_upper_[j]);
}

bool Scale::any_warped() const {
  return std::find(warped_.begin(), warped_.end(), true) != warped_.end();
}

double Scale::share_of_bounds(Index j, double value) const {
  return std::clamp((value - lower_[j]) / (upper_[j] - lower_[j]), 0.0, 1.0);
}

double Scale::warp(Index j, double value) const {
  if (!is_warped(j)) return value;
  const double u = share_of_bounds(j, value);
  return std::log((u + kLogitPadding) / (1.0 + kLogitPadding - u));
}

double Scale::warp_slope(Index j, double value) const {
  if (!is_warped(j)) return 1.0;
  const double u = share_of_bounds(j, value);
  return (1.0 / (u + kLogitPadding) + 1.0 / (1.0 + kLogitPadding - u)) / (upper_[j] - lower_[j]);
}

void Scale::unwarp(RowArray& mean, RowArray& variance) const {
  for (Index j = 0; j < size(); ++j) {
    if (!is_warped(j)) continue;
    const double width = upper_[j] - lower_[j];
    const double u = 1.0 / (1.0 + std::exp(-mean[j]));
    mean[j] = lower_[j] + width * (u * (1.0 + 2.0 * kLogitPadding) - kLogitPadding);
    variance[j] *= std::pow(width * u * (1.0 - u), 2);
  }
}

}  // namespace skillinfer::adaptive
