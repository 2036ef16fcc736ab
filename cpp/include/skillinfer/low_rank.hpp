// The covariance of a wide table, Σ = diag(d) + F Fᵀ, which takes no more memory than the table.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "skillinfer/view.hpp"

namespace skillinfer {

/// Whether a table's covariance is held in this form: over 1,000 features, and at least 3 a row.
constexpr bool is_wide(std::size_t rows, std::size_t features) {
  return features > 1000 && rows > 0 && features / 3 >= rows;
}

/// The most features for which a features × features matrix is built from this form.
inline constexpr std::size_t kMostDenseFeatures = 10'000;

struct LowRankView {
  std::span<const double> diagonal{};  ///< d: one for each feature, not negative
  ConstMatrix factor{};                ///< F: features × rank

  /// Σ[feature, feature]
  [[nodiscard]] double variance(std::size_t feature) const;
};

struct LowRank {
  std::vector<double> diagonal{};
  std::vector<double> factor{};  ///< row-major

  [[nodiscard]] std::size_t rank() const {
    return diagonal.empty() ? 0 : factor.size() / diagonal.size();
  }
  operator LowRankView() const { return {diagonal, {factor.data(), diagonal.size(), rank()}}; }
};

}  // namespace skillinfer
