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
  /// The table's own number for each column.
  [[nodiscard]] std::span<const std::size_t> columns() const { return columns_; }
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

/// The weight of the target m I, from ‖S‖², tr S and Σ ‖z‖⁴ of a table of this shape.
double ledoit_wolf_shrinkage(std::size_t rows, std::size_t cols, double squares, double trace,
                             double fourth_powers);

/// Ledoit and Wolf's (2004) estimate, shrunk toward the identity. A hole counts as the mean.
Gaussian fit_ledoit_wolf(const Standardised& table, const Execution& execution);

/// Whether a column that varies has a hole. Throws for a table that cannot be fitted.
bool needs_em(ConstMatrix rows, const ColumnSummary& summary);

/// The dense estimate, whatever the table's shape.
Gaussian fit(ConstMatrix rows, const ColumnSummary& summary, const FitOptions& options,
             const Execution& execution);

}  // namespace skillinfer
