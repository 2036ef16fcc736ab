#include "adaptive/scale.hpp"

#include "adaptive/keying.hpp"
#include "support/constants.hpp"
#include "support/require.hpp"

namespace skillinfer::adaptive {
namespace {

// Enough rows to tell which way a feature is keyed.
constexpr std::size_t kKeyingRows = 2000;
constexpr int kClipSteps = 3;
// In ranges. More would say no less, and its square might overflow.
constexpr double kMostNoise = 1e100;

/// The z-scores of these columns, in evenly spaced rows.
RowMatrix sampled_z_scores(const Table& table, std::span<const std::size_t> columns) {
  const std::size_t step = table.rows.rows / kKeyingRows + 1;
  RowMatrix z(static_cast<Index>((table.rows.rows + step - 1) / step), std::ssize(columns));
  for (Index i = 0; i < z.rows(); ++i) {
    const auto row = table.rows.row(static_cast<std::size_t>(i) * step);
    for (Index j = 0; j < z.cols(); ++j) {
      const std::size_t c = columns.begin()[j];
      z(i, j) = (row[c] - table.summary.mean[c]) / table.summary.std[c];
    }
  }
  return z;
}

}  // namespace

Scale::Scale(const Table& table, const Execution& execution)
    : is_wide_(table.is_wide), fences_(find_fences(table.rows)) {
  require(table.lower.size() == table.rows.cols && table.upper.size() == table.rows.cols,
          "the bounds need a value for each feature");
  RowMatrix tame;
  for (std::size_t c = 0; c < table.rows.cols; ++c) {
    // A value between two declared bounds is a possible one, however rare.
    if (std::isfinite(table.upper[c] - table.lower[c])) fences_[c] = {-kInfinity, kInfinity};
    if (std::isinf(fences_[c].lower) && std::isinf(fences_[c].upper)) continue;
    if (tame.size() == 0) tame = as_eigen(table.rows);
    for (double& value : tame.col(static_cast<Index>(c))) {
      if (fences_[c].excludes(value)) value = kNaN;
    }
  }
  if (tame.size() == 0) {
    fit(table);
    return;
  }
  const ColumnSummary summary = summarize_columns(view_of(tame), execution);
  fit({view_of(tame), summary, table.lower, table.upper, table.levels});
}

void Scale::fit(const Table& table) {
  const ColumnSummary& summary = table.summary;
  levels_ = possible_levels(table.rows, table.levels, table.lower, table.upper);
  for (std::size_t c = 0; c < table.rows.cols; ++c) {
    if (summary.varies(c)) columns_.push_back(c);
  }
  for (RowArray* array : {&zero_, &unit_, &declared_lower_, &declared_upper_, &lower_, &upper_}) {
    array->resize(size());
  }
  is_wide_ &= size() > 0;  // there are no factors of nothing
  if (size() == 0) return;
  const std::vector<bool> reverse_keyed =
      is_wide_ ? std::vector<bool>(columns_.size())
               : find_reverse_keyed(sampled_z_scores(table, columns_));
  std::vector<bool> is_warped;
  for (Index j = 0; j < size(); ++j) {
    const std::size_t c = column(j);
    const bool is_reversed = reverse_keyed.begin()[j];
    zero_[j] = is_reversed ? summary.max[c] : summary.min[c];
    unit_[j] = (is_reversed ? summary.min[c] : summary.max[c]) - zero_[j];
    declared_lower_[j] = table.lower[c];
    declared_upper_[j] = table.upper[c];
    const std::vector<double>& levels = levels_[c].values;
    const double first = ((levels.empty() ? table.lower[c] : levels.front()) - zero_[j]) / unit_[j];
    const double last = ((levels.empty() ? table.upper[c] : levels.back()) - zero_[j]) / unit_[j];
    const double edge = levels.empty() ? 0.0 : 0.5 / (summary.count[c] + 1.0);
    lower_[j] = std::min(first, last) + edge;
    upper_[j] = std::max(first, last) - edge;
    is_warped.push_back(!is_wide_ && levels.empty() && std::isfinite(upper_[j] - lower_[j]));
  }
  logit_ = Logit(lower_, upper_, std::move(is_warped));
}

Scale Scale::among(std::span<const Index> features) const {
  Scale part = *this;
  part.columns_.clear();
  for (const Index j : features) part.columns_.push_back(column(j));
  for (RowArray* array : {&part.zero_, &part.unit_, &part.declared_lower_, &part.declared_upper_,
                          &part.lower_, &part.upper_}) {
    *array = RowArray((*array)(features));
  }
  return part;
}

// Each step spreads what is missing over the values that are still inside. That falls short, rather
// than overshoots, as more of them reach a bound.
void Scale::clip_keeping_sum(RowArray& values) const {
  double shift = 0.0;
  for (int step = 0; step < kClipSteps; ++step) {
    const double missing = (values - clip(values + shift)).sum();
    if (missing == 0.0) break;
    const Index free =
        missing > 0.0 ? (values + shift < upper_).count() : (values + shift > lower_).count();
    if (free == 0) break;
    shift += missing / static_cast<double>(free);
  }
  values = clip(values + shift);
}

void Scale::read_row(std::span<const double> row, RowArray& scaled) const {
  scaled.resize(size());
  for (Index j = 0; j < size(); ++j) scaled[j] = row[column(j)];
  scaled = (scaled - zero_) / unit_;
}

RowMatrix Scale::read_training(ConstMatrix rows) const {
  std::vector<Index> fenced;
  for (Index j = 0; j < size(); ++j) {
    const Fence& fence = fences_[column(j)];
    if (std::isfinite(fence.lower) || std::isfinite(fence.upper)) fenced.push_back(j);
  }
  RowMatrix scaled(static_cast<Index>(rows.rows), size());
  RowArray cells;
  for (Index i = 0; i < scaled.rows(); ++i) {
    const auto row = rows.row(static_cast<std::size_t>(i));
    read_row(row, cells);
    for (const Index j : fenced) {
      if (fences_[column(j)].excludes(row[column(j)])) cells[j] = kNaN;
    }
    scaled.row(i) = cells;
  }
  return scaled;
}

void Scale::read_noise(std::span<const double> noise, RowArray& scaled) const {
  scaled.resize(size());
  for (Index j = 0; j < size(); ++j)
    scaled[j] = std::min(noise[column(j)] / std::abs(unit_[j]), kMostNoise);
}

}  // namespace skillinfer::adaptive
