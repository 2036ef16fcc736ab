// A Gaussian process over m relatives. With s two rows' similarity, d their squared distance on the
// observed features, and u their gaps from the query there, the kernel is
//
//   exp(−d / 2) (0.074 + 3 s + 0.3 s³) + 0.1 s + 0.05 u·u′ + 30
//
// and a relative's own noise is 0.1 + 1.36 × its d from the query. That gives a first guess at
// every feature. What the guess misses of the observed ones is then carried over to the others, by
// the covariance Yᵀ K⁻¹ Y / m of the relatives' own misses, which leans on the table's.
#pragma once

#include "informed/relatives.hpp"
#include "linalg/cholesky.hpp"

namespace skillinfer::informed {

struct ProcessPrediction {
  RowArray mean;      ///< of each wanted feature
  RowArray variance;  ///< of the first guess at it
  /// ½ log((ν + m²) / (ν + k)), for a first guess at a Mahalanobis distance m from k observations.
  double log_surprise = 0.0;
  Eigen::VectorXd weights;  ///< of the relatives in the first guess; they sum to 1
};

/// There is at least one relative. `cholesky` is scratch.
void run_process(const adaptive::TrainingSet& training, const Relatives& relatives,
                 const adaptive::Observation& observation, Indices wanted, Cholesky& cholesky,
                 ProcessPrediction& result, const Execution& execution);

}  // namespace skillinfer::informed
