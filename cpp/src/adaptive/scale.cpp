#include "adaptive/scale.hpp"

#include <algorithm>

#include "support/require.hpp"

namespace skillinfer::adaptive {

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
  std::vector<bool> is_warped;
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
    is_warped.push_back(!is_discrete && std::isfinite(upper_[j] - lower_[j]));
  }
  logit_ = Logit(lower_, upper_, std::move(is_warped));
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

}  // namespace skillinfer::adaptive
