// The covariance of a wide table, Σ = diag(d) + F Fᵀ, which takes no more memory than the table.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "skillinfer/view.hpp"

namespace skillinfer {

/// Whether a table is wide, so that its covariance is held in this form: it has over 1,000
/// features, and at least three times as many features as rows.
constexpr bool is_wide(std::size_t rows, std::size_t features) {
  return features > 1000 && rows > 0 && features / 3 >= rows;
}

/// The most features for which a features × features matrix is built from this form.
inline constexpr std::size_t kMostDenseFeatures = 10'000;

/// Σ for K features, with a factor of rank r. It owns nothing, and is only read.
struct LowRankView {
  std::span<const double> diagonal{};  ///< (K) d, in squared units; finite and not negative
  ConstMatrix factor{};                ///< (K, r) F, with each row in its feature's unit

  /// Σ[j, j] = d[j] + ‖F[j, :]‖², for j = feature, which is not checked.
  [[nodiscard]] double variance(std::size_t feature) const;
};

/// The same form, owning its memory. A fit to N rows has r = N, or N + 1 if the table has holes.
struct LowRank {
  std::vector<double> diagonal{};  ///< (K) d
  std::vector<double> factor{};    ///< (K, r) F, row-major

  /// r
  [[nodiscard]] std::size_t rank() const {
    return diagonal.empty() ? 0 : factor.size() / diagonal.size();
  }
  /// The view lasts until this object is destroyed, or its vectors are resized or assigned.
  operator LowRankView() const { return {diagonal, {factor.data(), diagonal.size(), rank()}}; }
};

}  // namespace skillinfer
