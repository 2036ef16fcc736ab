// From the base predictions to one mean and one width, with settings learnt from the trials.
#pragma once

#include "adaptive/regressors.hpp"
#include "adaptive/stack.hpp"
#include "adaptive/twin_chance.hpp"

namespace skillinfer::adaptive {

/// Half the width of a standard normal's central 90% interval.
inline constexpr double kNormalReach = 1.645;

struct Blend {
  Stack stack;
  Slopes slopes;
  double usual_surprise;   ///< the trials' median log surprise
  double most_surprise;    ///< the log surprise up to which the trials vouch for the slopes
  double common_share;     ///< of each error's variance that is common to all features, and extra
  double n_rows;           ///< that the trials were drawn from, with twins counted once
  TwinSlopes twin_slopes;  ///< in the twins' calibration, the chance that it applies; else 0
  double count = 0.0;      ///< of observed features that it holds for; at most the last anchor's

  /// Half the width of each of these cells' 90% intervals, in a buffer of `regressors`.
  const single::Vector& half_widths(std::span<const TrialCell> cells, Regressors& regressors) const;
};

/// What a State says of the errors, as a prediction reads it.
struct Calibration {
  explicit Calibration(const State& state);

  std::vector<double> anchors;
  std::vector<double> twin_anchors;
  std::vector<double> shape;
  double std_per_half_width;
};

/// Fills in the state's two calibrations and its shape.
void calibrate(const Trials& trials, State& state);

/// The anchors' blends, interpolated in the logarithm of the count.
Blend blend_for(std::span<const double> calibration, std::size_t n_observed);

}  // namespace skillinfer::adaptive
