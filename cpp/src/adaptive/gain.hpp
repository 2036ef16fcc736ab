// The Gaussian posterior in double precision, for what is built on small differences: the errors'
// joint covariance, and the informed method's kriging. The notation is in predictors/inputs.hpp.
#pragma once

#include "adaptive/predictors/inputs.hpp"
#include "linalg/cholesky.hpp"

namespace skillinfer::adaptive {

/// The Gaussian's regression of every feature on the observed ones.
struct Gain {
  /// `covariance` is Σ, p × p, `noise` is σ, p, and `cholesky` is scratch.
  void solve(const RowMatrix& covariance, Indices observed, const RowArray& noise,
             Cholesky& cholesky, const Execution& execution);

  RowMatrix observed_rows;  ///< Σ[O, :], k × p
  RowMatrix slopes;         ///< G = (Σ[O, O] + R)⁻¹ Σ[O, :], k × p
};

///   mean             = μ + Gᵀ (y − μ[O])
///   variance         = diag(Σ − Gᵀ Σ[O, :]), and at least 1e-12
///   propagated_noise = diag(Gᵀ R G), the part of that variance that the noise puts in the mean
///
/// `gain` was solved for this table and observation. With k = 0, the prior is returned.
void gaussian_posterior(const ImputedTable& table, const Observation& observation, const Gain& gain,
                        RowArray& mean, RowArray& variance, RowArray& propagated_noise);

}  // namespace skillinfer::adaptive
