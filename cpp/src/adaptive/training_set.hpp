// The training rows as the predictors need them: with holes filled, and laid out for search.
#pragma once

#include "adaptive/overlap.hpp"
#include "adaptive/predictors/factors.hpp"
#include "adaptive/predictors/mixture.hpp"
#include "adaptive/scale.hpp"
#include "adaptive/trend.hpp"
#include "support/simd.hpp"

namespace skillinfer::adaptive {

struct TrainingSet {
  static constexpr Index kTileRows = 16;

  /// `state` supplies the two Gaussians, or what fills a wide table's holes.
  TrainingSet(const Scale& scale, const RowMatrix& rows, const State& state,
              const Execution& execution);

  [[nodiscard]] const ImputedTable& warped() const { return logit.rows.size() > 0 ? logit : plain; }
  [[nodiscard]] bool has_holes() const { return !real.empty(); }
  [[nodiscard]] bool is_real(Index row, Index feature) const {
    return !has_holes() || real[static_cast<std::size_t>(row * plain.rows.cols() + feature)] != 0;
  }

  const Scale& scale;
  ImputedTable plain;
  ImputedTable logit;
  Mixture mixture;
  Factors factors;     ///< only for a wide table, which has no covariance, logit or mixture
  RowArray variances;  ///< the diagonal of Σ, in either form
  double mean_variance = 0.0;
  Trend trend;
  Overlap overlap;
  std::vector<std::uint8_t> real;  ///< empty without holes
  AlignedVector<double> tiles;     ///< plain.rows as [tile][feature][row in tile]
  /// Likewise the filled cells' variances; empty without holes.
  AlignedVector<double> variance_tiles;
};

/// A State with the two Gaussians of these scaled rows, or with what fills a wide table's holes.
State fit_gaussians(const Scale& scale, const RowMatrix& rows, const Execution& execution);

/// The rows with their holes filled by the state's plain Gaussian.
RowMatrix fill_holes(const Scale& scale, const RowMatrix& rows, const State& state,
                     const Execution& execution);

}  // namespace skillinfer::adaptive
