// What the E step sums over rows with holes. A row is solved through its observed block of the
// covariance ("sparse") or through its hidden block of the precision ("dense").
#pragma once

#include "linalg/dense.hpp"
#include "linalg/gram.hpp"

namespace skillinfer {

/// Sums over rows of z and of z zᵀ.
struct Moments {
  Eigen::VectorXd first;
  Eigen::MatrixXd second;
};

/// The Gaussian of one E step.
struct StepModel {
  const Eigen::VectorXd& mean;
  ConstMatrix covariance;
  ConstMatrix precision;  ///< padded with zeros to whole panels; empty if no row is dense
};

/// Only the upper triangles are filled.
struct RowSums {
  explicit RowSums(std::size_t cols) : filled(cols) {}

  GramSum filled;  ///< dense rows, completed by their conditional means ...
  Moments dense;   ///< ... their sum, and their conditional covariances
  Moments sparse;  ///< Σ a and Σ (a aᵀ − A⁻¹), with A = Σ[O, O] and a = A⁻¹ (z − μ)[O]
};

}  // namespace skillinfer
