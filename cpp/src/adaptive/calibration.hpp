// From the base predictions to one mean and one width, with settings learnt from the trials.
#pragma once

#include "adaptive/stack.hpp"
#include "adaptive/twin_chance.hpp"

namespace skillinfer::adaptive {

/// A constant, the variance features, the predictors' disagreement, the noise level, the surprise,
/// the feature's scarcity, and its lack of support.
inline constexpr std::size_t kSlopes = kVarianceFeatures + 6;

/// Half the width of a standard normal's central 90% interval.
inline constexpr double kNormalReach = 1.645;

struct Blend {
  Stack stack;
  Eigen::Array<double, kSlopes, 1> slopes;
  double usual_surprise;   ///< the trials' median log surprise
  double most_surprise;    ///< the log surprise up to which the trials vouch for the slopes
  double common_share;     ///< of each error's variance that is common to all features, and extra
  double n_rows;           ///< that the trials were drawn from, with twins counted once
  TwinSlopes twin_slopes;  ///< in the twins' calibration, the chance that it applies; else 0
  double count = 0.0;      ///< of observed features that it holds for; at most the last anchor's

  /// Half the width of the 90% interval: exp(slopes · log standard deviations). Past the most
  /// surprise, it grows in proportion to the Mahalanobis distance.
  [[nodiscard]] double half_width(const BasePredictions& base) const;
};

/// Fills in the state's two calibrations and its shape.
void calibrate(const Trials& trials, State& state);

/// The anchors' blends, interpolated in the logarithm of the count.
Blend blend_for(std::span<const double> calibration, std::size_t n_observed);

}  // namespace skillinfer::adaptive
