// The scale that the adaptive method works on: the varying columns, each mapped to 0–1.
#pragma once

#include "adaptive/adaptive.hpp"
#include "adaptive/predictors/logit.hpp"
#include "linalg/dense.hpp"

namespace skillinfer::adaptive {

class Scale {
 public:
  explicit Scale(const Table& table);

  [[nodiscard]] Index size() const { return std::ssize(columns_); }
  [[nodiscard]] std::size_t column(Index j) const { return columns_[static_cast<std::size_t>(j)]; }
  [[nodiscard]] const std::vector<Levels>& levels() const { return levels_; }
  [[nodiscard]] bool is_discrete(Index j) const { return !levels_[column(j)].empty(); }
  [[nodiscard]] bool is_binary(Index j) const { return levels_[column(j)].values.size() == 2; }

  [[nodiscard]] RowMatrix read(ConstMatrix rows) const;
  [[nodiscard]] RowArray read_noise(std::span<const double> noise) const;
  [[nodiscard]] double range(Index j) const { return range_[j]; }
  /// A scaled value in the table's units, inside the declared bounds.
  [[nodiscard]] double restore(Index j, double value) const;

  /// Keeps predictions inside the bounds, and short of certainty on a discrete feature.
  [[nodiscard]] RowArray clip(const RowArray& values) const {
    return values.max(lower_).min(upper_);
  }

  /// A continuous feature with two bounds is also modelled on a padded logit scale.
  [[nodiscard]] const Logit& logit() const { return logit_; }

 private:
  std::vector<std::size_t> columns_;
  std::vector<Levels> levels_;  // by the table's columns
  Logit logit_;
  RowArray low_;
  RowArray range_;
  RowArray declared_lower_;  // in the table's units
  RowArray declared_upper_;
  RowArray lower_;
  RowArray upper_;
};

}  // namespace skillinfer::adaptive
