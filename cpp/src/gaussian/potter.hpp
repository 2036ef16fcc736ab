// Potter's update of a covariance S = Rᵀ R. It stays positive semidefinite under exact
// observations.
#pragma once

#include <span>

#include "linalg/dense.hpp"
#include "linalg/low_rank.hpp"

namespace skillinfer {

/// Takes in an observation of f · u whose error has variance `error`, and returns the pivot
/// fᵀ S f + error. Then `gain` is S f / √pivot, so that S has fallen by gain gainᵀ. If the pivot is
/// not above `floor`, the observation is skipped, and 0 returned.
///
/// root           R, r × r
/// gain, scratch  r each; they may alias nothing
inline double potter_update(Matrix root, std::span<const double> f, double error, double floor,
                            std::span<double> gain, std::span<double> scratch) {
  using Vector = Eigen::Map<Eigen::VectorXd>;
  const Index rank = std::ssize(f);
  const Eigen::Map<const Eigen::VectorXd> loading(f.data(), rank);
  for (std::size_t k = 0; k < f.size(); ++k) scratch[k] = factor_row(root, k).dot(loading);
  const double pivot = Vector(scratch.data(), rank).squaredNorm() + error;
  if (!(pivot > floor)) return 0.0;
  Vector pull(gain.data(), rank);
  pull.setZero();
  for (std::size_t k = 0; k < f.size(); ++k) pull += scratch[k] * factor_row(root, k);
  pull /= std::sqrt(pivot);
  const double step = 1.0 / (std::sqrt(pivot) + std::sqrt(error));
  for (std::size_t k = 0; k < f.size(); ++k)
    Vector(root.row(k).data(), rank) -= (step * scratch[k]) * pull;
  return pivot;
}

}  // namespace skillinfer
