// The training rows as the predictors need them: with holes filled, and laid out for search.
#pragma once

#include "adaptive/overlap.hpp"
#include "adaptive/predictors/factors.hpp"
#include "adaptive/predictors/mixture.hpp"
#include "adaptive/predictors/vote.hpp"
#include "adaptive/scale.hpp"
#include "adaptive/tiles.hpp"
#include "adaptive/trend.hpp"

namespace skillinfer::adaptive {

struct TrainingSet {
  /// `state` supplies the two Gaussians, or what fills a wide table's holes.
  TrainingSet(const Scale& scale, const RowMatrix& rows, const State& state,
              const Execution& execution);

  [[nodiscard]] const ImputedTable& warped() const { return logit.rows.size() > 0 ? logit : plain; }
  [[nodiscard]] Electorate electorate() const {
    return {logit.rows.size() > 0 ? centred_logit : centred, trust, scale.logit()};
  }
  [[nodiscard]] bool has_holes() const { return !real.empty(); }
  [[nodiscard]] bool is_real(Index row, Index feature) const {
    return !has_holes() || real[static_cast<std::size_t>(row * plain.rows.cols() + feature)] != 0;
  }

  const Scale& scale;
  ImputedTable plain;
  ImputedTable logit;
  CentredTable centred;
  CentredTable centred_logit;
  std::vector<RowTile> tiles;
  Mixture mixture;
  Factors factors;     ///< only for a wide table, which has no covariance, logit or mixture
  RowArray variances;  ///< the diagonal of Σ, in either form
  double mean_variance = 0.0;
  Trend trend;
  Overlap overlap;
  std::vector<std::uint8_t> real;        ///< empty without holes, as are the next two
  std::vector<std::size_t> real_counts;  ///< of each row
  Block trust;                           ///< in each cell's vote
};

/// A State with the two Gaussians of these scaled rows, or with what fills a wide table's holes.
State fit_gaussians(const Scale& scale, const RowMatrix& rows, const Execution& execution);

/// The rows with their holes filled by the state's plain Gaussian.
RowMatrix fill_holes(const Scale& scale, const RowMatrix& rows, const State& state,
                     const Execution& execution);

}  // namespace skillinfer::adaptive
