// Gaussian conditioning on one observed set O. With L Lᵀ = Σ[O, O] + noise, V = L⁻¹ Σ[O, :] and
// z = L⁻¹ (y − μ[O]):  mean = μ + Vᵀ z,  variance = diag(Σ) − diag(Vᵀ V).
#pragma once

#include <vector>

#include "linalg/cholesky.hpp"

namespace skillinfer {

class Conditioner {
 public:
  /// The arguments must outlive the calls that follow.
  void factor(std::span<const double> mean, ConstMatrix covariance, Indices observed,
              std::span<const double> noise, const Execution& execution);

  /// Takes in one row's observed values.
  void whiten(std::span<const double> row);

  /// Writes the posterior of that row at the targets' own places in `mean` and `variance`.
  void project(Indices targets, double* mean, double* variance);

  /// Writes V[:, targets], for up to kPanel targets, into a panel.
  void solve_targets(Indices targets, double* panel) const;

  [[nodiscard]] const Cholesky& cholesky() const { return cholesky_; }

 private:
  std::span<const double> mean_;
  ConstMatrix covariance_;
  Indices observed_;
  const Execution* execution_ = nullptr;
  Cholesky cholesky_;
  AlignedVector<double> z_;
  AlignedVector<double> panel_;
};

/// The next run of up to kPanel indices.
inline Indices panel_of(Indices indices, std::size_t first) {
  return indices.subspan(first, std::min(kPanel, indices.size() - first));
}

}  // namespace skillinfer
