// Two local ridge regressions of every feature on the observed ones. The notation is in inputs.hpp.
//
// With weights wᵢ ∝ 1 / dᵢ² that sum to 1, the neighbours have the mean c = ∑ wᵢ xᵢ and the
// covariance C = ∑ wᵢ (xᵢ − c) (xᵢ − c)ᵀ. For a share s of the global covariance and a penalty λ,
//
//   S    = C + s Σ
//   mean = c + S[:, O] (S[O, O] + R + (λ tr(C[O, O]) / k + 1e-10) I)⁻¹ (y − c[O])
#pragma once

#include "adaptive/predictors/centred.hpp"

namespace skillinfer::adaptive {

/// s = 0 and λ = √(20 ∑ wᵢ²): with no global covariance to lean on, few effective rows call for
/// more ridge. `variance` gets diag(C).
void near_ridge(const CentredTable& table, Neighbours neighbours,
                const CentredObservation& observation, Scratch& scratch, RowArray& mean,
                RowArray& variance, const Execution& execution);

/// s = 0.3 and λ = 0.3.
void wide_ridge(const CentredTable& table, Neighbours neighbours,
                const CentredObservation& observation, Scratch& scratch, RowArray& mean,
                const Execution& execution);

}  // namespace skillinfer::adaptive
