// What the width of a cell's interval is predicted from, for many cells at once.
#pragma once

#include "adaptive/base_predictions.hpp"
#include "single/block.hpp"

namespace skillinfer::adaptive {

/// A constant, the variance features, the predictors' disagreement, the noise level, the surprise,
/// the feature's scarcity, and its lack of support.
inline constexpr std::size_t kSlopes = kVarianceFeatures + 6;

using Slopes = Eigen::Matrix<double, kSlopes, 1>;

class Regressors {
 public:
  /// Starts again, with room for this many cells. `most_surprise` is where the slopes stop.
  void reset(std::size_t cells, double most_surprise);
  /// The standard deviations are taken in this unit.
  void set(std::size_t cell, const BasePredictions& base, double unit = 1.0);
  /// Call it once, after every cell is set.
  void take_logarithms();

  /// Regressor r of each cell, padded with zeros to stride().
  [[nodiscard]] const float* row(std::size_t r) const { return rows_.row(r); }
  [[nodiscard]] std::size_t stride() const { return rows_.stride(); }

  /// exp(slopes · regressors) of each cell, in a buffer that the next call reuses.
  const single::Vector& fitted(const Slopes& slopes);
  /// Half the width of each 90% interval: the same, but past the most surprise it grows in
  /// proportion to the Mahalanobis distance.
  const single::Vector& half_widths(const Slopes& slopes);

 private:
  const single::Vector& exponentials(const Slopes& slopes, float excess_slope);

  single::Block rows_;  // and a last one, for the excess of surprise
  single::Vector result_;
  double most_surprise_ = 0.0;
};

}  // namespace skillinfer::adaptive
