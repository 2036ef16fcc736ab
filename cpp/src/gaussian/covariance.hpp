// Estimating a Gaussian. All estimators work on the standardised columns that vary.
#pragma once

#include "skillinfer/gaussian.hpp"
#include "support/columns.hpp"

namespace skillinfer {

/// The varying columns of a table, as (value − mean) / std.
class Standardised {
 public:
  Standardised(ConstMatrix rows, const ColumnSummary& summary);

  [[nodiscard]] std::size_t rows() const { return rows_.rows; }
  [[nodiscard]] std::size_t cols() const { return columns_.size(); }
  /// Holes stay NaN.
  void read(std::size_t row, std::span<double> out) const;

  /// A Gaussian over the standardised columns, in the table's own columns and units.
  [[nodiscard]] Gaussian restore(Gaussian standardised) const;

 private:
  ConstMatrix rows_;
  const ColumnSummary& summary_;
  std::vector<std::size_t> columns_;
  std::vector<double> mean_;
  std::vector<double> inverse_std_;
};

/// Ledoit and Wolf's (2004) estimate, shrunk toward the identity. A hole counts as the mean.
Gaussian fit_ledoit_wolf(const Standardised& table, const Execution& execution);

Gaussian fit(ConstMatrix rows, const ColumnSummary& summary, const FitOptions& options,
             const Execution& execution);

}  // namespace skillinfer
