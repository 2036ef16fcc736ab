// The Gaussian posterior. The notation is in inputs.hpp. With A = Σ[O, O] + R,
//
//   G                = A⁻¹ Σ[O, :]
//   mean             = μ + Gᵀ (y − μ[O])
//   variance         = diag(Σ − Gᵀ Σ[O, :])
//   propagated_noise = diag(Gᵀ R G), the part of that variance that the noise puts in the mean
//
// A variance is at least 1e-12, and a hidden feature's at least 1e-6 of its prior one, which is
// what single precision resolves. With k = 0, the prior is returned.
#pragma once

#include "adaptive/predictors/centred.hpp"

namespace skillinfer::adaptive {

class Posterior {
 public:
  void reserve(std::size_t features);

  /// The part that does not depend on y. It leaves the factor of A in the scratch.
  void solve(const CentredTable& table, const CentredObservation& observation, Scratch& scratch,
             RowArray& variance, RowArray& propagated_noise, const Execution& execution);

  /// Call it next, while the scratch holds that factor. `observation` is what `centred` was made
  /// from. Returns the squared Mahalanobis distance of y.
  double predict(const CentredTable& table, const Observation& observation,
                 const CentredObservation& centred, Scratch& scratch, RowArray& mean);

  /// G, k × p
  [[nodiscard]] const Block& slopes() const { return slopes_; }
  /// α = A⁻¹ (y − μ[O]), so that the mean is μ + Σ[:, O] α.
  [[nodiscard]] const Vector& alpha() const { return alpha_; }

 private:
  Block slopes_;
  Vector alpha_;
};

}  // namespace skillinfer::adaptive
