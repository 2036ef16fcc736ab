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

#include "adaptive/predictors/centred.hpp"
#include "adaptive/predictors/logit.hpp"

namespace skillinfer::adaptive {

/// What each cell's vote counts for, n × p. `is_real` is row-major, and 0 at a filled hole. Both
/// are empty without holes.
Block trust_in_cells(std::span<const std::uint8_t> is_real, std::size_t features);

struct Electorate {
  const CentredTable& table;  ///< on the logit scale already
  const Block& trust;
  const Logit& logit;
};

/// The observation is not on the logit scale. Its `centred` form, and the posterior's G, are read
/// only if no feature is warped. The neighbours' distances are not read.
void vote(const Electorate& electorate, Neighbours neighbours, const Observation& observation,
          const CentredObservation& centred, const Block& plain_slopes, Scratch& scratch,
          RowArray& mean, RowArray& variance, const Execution& execution);

}  // namespace skillinfer::adaptive
