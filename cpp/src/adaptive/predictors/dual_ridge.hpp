// The local regressions of a wide table. They are solved for a weight on each neighbour and each
// factor, so their size does not grow with k. The notation is in inputs.hpp, and F, d and E in
// factors.hpp.
//
// With weights wᵢ that sum to 1, the neighbours have the mean c = ∑ wᵢ xᵢ and the covariance
// C = ∑ wᵢ (xᵢ − c) (xᵢ − c)ᵀ. For a penalty λ and the factors' variances V,
//
//   S    = C / λ + Fᵀ V F
//   mean = c + S[:, O] (S[O, O] + E)⁻¹ (y − c[O])
#pragma once

#include "adaptive/predictors/factors.hpp"

namespace skillinfer::adaptive {

class DualRidge {
 public:
  /// `whitening` is the diagonal of E^−½. The table, the factors and the neighbours must outlive
  /// it.
  DualRidge(const ImputedTable& table, const Factors& factors, Neighbours neighbours,
            const Observation& observation, const RowArray& whitening, const Execution& execution);

  /// Each neighbour's mean squared gap from y, in units of E.
  [[nodiscard]] Eigen::ArrayXd distances() const;

  /// `weights` has an entry for each neighbour, in any unit, and `variances` is the diagonal of V.
  /// `cholesky` is scratch.
  void predict(const Eigen::ArrayXd& weights, double penalty, const Eigen::ArrayXd& variances,
               Cholesky& cholesky, RowArray& mean, const Execution& execution) const;

 private:
  const RowMatrix& rows_;
  const RowMatrix& loadings_;
  Neighbours neighbours_;
  double n_observed_;
  RowMatrix gram_;  // B E⁻¹ Bᵀ, where B has the rows xᵢ[O] − y and then those of F[:, O]
};

/// For the first 16 neighbours, with wᵢ ∝ 1 / (i + 5): the diagonal of C, and the weighted mean
/// square of what the factors leave of them.
void local_spreads(const ImputedTable& table, const Factors& factors, Neighbours neighbours,
                   RowArray& variance, RowArray& unexplained);

}  // namespace skillinfer::adaptive
