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
#include "linalg/low_rank.hpp"

namespace skillinfer::adaptive {

/// A wide table's neighbours stand in for its covariance, so it takes this many.
inline constexpr Index kMostWideNeighbours = 128;
/// A value for each neighbour, on the stack.
using PerNeighbour = Eigen::Array<double, Eigen::Dynamic, 1, Eigen::ColMajor, kMostWideNeighbours>;

class DualRidge {
 public:
  /// Takes all the memory that any query of this table will need.
  void reserve(const ImputedTable& table, const Factors& factors);

  /// `whitening` is the diagonal of E^−½. The table, the factors and the neighbours must outlive
  /// the calls that follow.
  void assign(const ImputedTable& table, const Factors& factors, Neighbours neighbours,
              const Observation& observation, const Eigen::Map<const RowArray>& whitening,
              const Execution& execution);

  /// Each neighbour's mean squared gap from y, in units of E.
  [[nodiscard]] PerNeighbour distances() const;

  /// `weights` has an entry for each neighbour, in any unit, and `variances` is the diagonal of V.
  void predict(const PerNeighbour& weights, double penalty, const PerFactor& variances,
               RowArray& mean, const Execution& execution);

 private:
  void resize(const ImputedTable& table, const Factors& factors);

  const RowMatrix* rows_ = nullptr;
  const RowMatrix* loadings_ = nullptr;
  Neighbours neighbours_;
  double n_observed_ = 0.0;
  GramSum sum_{0};
  // Both have room for the most neighbours, and are used from their top left corner.
  RowMatrix gram_;  // B E⁻¹ Bᵀ, where B has the rows xᵢ[O] − y and then those of F[:, O]
  RowMatrix normal_;
  Cholesky cholesky_;
};

/// For the first 16 neighbours, with wᵢ ∝ 1 / (i + 5): the diagonal of C, and the weighted mean
/// square of what the factors leave of them.
class LocalSpreads {
 public:
  /// Takes all the memory that any query of these factors will need.
  void reserve(const Factors& factors);

  void measure(const ImputedTable& table, const Factors& factors, Neighbours neighbours,
               RowArray& variance, RowArray& unexplained);

 private:
  RowMatrix scores_;     // the neighbours', with 0 for the shift
  RowMatrix explained_;  // those times F
  PanelProduct product_;
  RowArray centre_;
};

}  // namespace skillinfer::adaptive
