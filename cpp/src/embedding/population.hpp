// All that the adaptive method needs of a model file, checked.
#pragma once

#include <optional>

#include "adaptive/adaptive.hpp"
#include "gaussian/model_reader.hpp"

namespace skillinfer::embedding {

/// Its square, summed over any table, is still finite.
inline constexpr double kLargestValue = 1e150;

/// The values that each feature may take.
struct Domain {
  std::vector<std::string> names;
  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<std::vector<double>> levels;  ///< the declared ones; empty if no feature has any

  /// Throws std::invalid_argument, naming the first value that is not possible. NaN is.
  void check(std::span<const double> row) const;
};

struct Population {
  /// Throws std::invalid_argument for content that its checksums pass, but that cannot be.
  Population(ModelReader& reader, const Execution& execution);

  [[nodiscard]] ConstMatrix rows() const {
    return {cells.data(), cells.size() / domain.names.size(), domain.names.size()};
  }
  [[nodiscard]] adaptive::Table table() const {
    return {rows(),       summary,       domain.lower,
            domain.upper, domain.levels, is_wide(rows().rows, rows().cols)};
  }
  /// 5% of each feature's standard deviation under the Gaussian, less the share of its wild cells.
  [[nodiscard]] std::vector<double> robust_noise() const;

  Domain domain;
  Gaussian gaussian;
  std::vector<double> cells;
  ColumnSummary summary;
  std::vector<std::int64_t> label_order;

  /// The stored fit, if it is of this revision; and what to fit with if it is not.
  std::optional<adaptive::State> state;
  std::vector<std::int64_t> groups;
  std::uint64_t seed = 0;
};

}  // namespace skillinfer::embedding
