// The scale that the adaptive method works on: the varying columns, without their wild cells, each
// mapped to 0–1 and turned so that it rises with the table's first factor. A wide table's columns
// are not turned: no predictor there needs it, and the errors that they share are then those of the
// user's own mean.
#pragma once

#include <algorithm>

#include "adaptive/adaptive.hpp"
#include "adaptive/outliers.hpp"
#include "adaptive/predictors/logit.hpp"
#include "linalg/dense.hpp"

namespace skillinfer::adaptive {

class Scale {
 public:
  Scale(const Table& table, const Execution& execution);

  /// The scale of these of its features alone, for a wide table.
  [[nodiscard]] Scale among(std::span<const Index> features) const;

  /// It is the whole table's, so that the inner folds have the same form.
  [[nodiscard]] bool is_wide() const { return is_wide_; }
  [[nodiscard]] Index size() const { return std::ssize(columns_); }
  [[nodiscard]] std::size_t column(Index j) const { return columns_[static_cast<std::size_t>(j)]; }
  [[nodiscard]] const std::vector<Levels>& levels() const { return levels_; }
  [[nodiscard]] bool is_discrete(Index j) const { return !levels_[column(j)].empty(); }
  [[nodiscard]] bool is_binary(Index j) const { return levels_[column(j)].values.size() == 2; }

  /// The scaled rows, with holes in place of the wild cells.
  [[nodiscard]] RowMatrix read_training(ConstMatrix rows) const;
  void read_row(std::span<const double> row, RowArray& scaled) const;
  void read_noise(std::span<const double> noise, RowArray& scaled) const;
  /// One scaled unit in the table's units: the column's range, negative if it is reverse-keyed.
  [[nodiscard]] double unit(Index j) const { return unit_[j]; }
  /// A scaled value in the table's units.
  [[nodiscard]] double unscale(Index j, double value) const { return zero_[j] + unit_[j] * value; }
  /// A value in the table's units, moved inside the declared bounds.
  [[nodiscard]] double bounded(Index j, double value) const {
    return std::clamp(value, declared_lower_[j], declared_upper_[j]);
  }

  /// Keeps predictions inside the bounds, and short of certainty on a discrete feature.
  /// The result is an expression, which refers to `values`.
  template <class Values>
  [[nodiscard]] auto clip(const Eigen::ArrayBase<Values>& values) const {
    return values.max(lower_).min(upper_);
  }

  /// The same in place, after the one shift of all values that keeps their sum, as far as the
  /// bounds allow.
  void clip_keeping_sum(RowArray& values) const;

  /// A continuous feature with two bounds is also modelled on a padded logit scale, unless the
  /// table is wide.
  [[nodiscard]] const Logit& logit() const { return logit_; }

 private:
  /// `table` has no wild cells.
  void fit(const Table& table);

  bool is_wide_;
  std::vector<std::size_t> columns_;
  std::vector<Fence> fences_;   // by the table's columns
  std::vector<Levels> levels_;  // likewise
  Logit logit_;
  RowArray zero_;  // in the table's units, as are the next three
  RowArray unit_;
  RowArray declared_lower_;
  RowArray declared_upper_;
  RowArray lower_;
  RowArray upper_;
};

}  // namespace skillinfer::adaptive
