// A vote of neighbours. The notation is in inputs.hpp, and G in posterior.hpp.
//
// Each neighbour votes its own row, moved most of the way along the Gaussian's regression. Each
// feature j weighs the neighbours by their gaps in the observed features o that predict it:
//
//   gᵢ  = y − xᵢ[O]                                  vᵢ  = xᵢ + 0.65 Gᵀ gᵢ
//   rₒⱼ = G[o, j]² Σ[o, o]                           eᵢⱼ = ∑ₒ rₒⱼ (gᵢₒ² + σₒ²) / Σ[o, o] / ∑ₒ rₒⱼ
//   wᵢⱼ = 1 / (eᵢⱼ + 0.02)², times 0.02 where X's cell was a hole
//
// The results are the mean and the variance of vᵢⱼ under wᵢⱼ. All of this happens on the logit
// scale: y is warped, σ is multiplied by the warp's slope, and the results are unwarped.
#pragma once

#include <cstdint>

#include "adaptive/predictors/logit.hpp"
#include "adaptive/predictors/posterior.hpp"

namespace skillinfer::adaptive {

/// `table` is on the logit scale already, and the observation is not. `is_real` is n × p,
/// row-major, and 0 at a filled hole; it is empty without holes. The neighbours' distances are not
/// read.
///
/// If no feature is warped, `gain` must be the posterior's, and is only read. Otherwise it is
/// scratch, as `cholesky` is, and is left holding the logit scale's.
void vote(const ImputedTable& table, std::span<const std::uint8_t> is_real, const Logit& logit,
          Neighbours neighbours, const Observation& observation, Gain& gain, Cholesky& cholesky,
          RowArray& mean, RowArray& variance, const Execution& execution);

}  // namespace skillinfer::adaptive
