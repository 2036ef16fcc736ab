// A mixture of Gaussians that share one covariance, with its centres from k-means. The notation is
// in inputs.hpp.
//
// Two partitions, each of n / 15 parts (at least 3, at most 48 and n), take two steps of Lloyd's
// algorithm from random rows. Their parts are pooled, with centres cₐ and sizes nₐ. W is the rows'
// covariance about their own centres, with 1e-6 added to its diagonal and the other entries
// multiplied by n / (n + p).
//
//   πₐ   ∝ nₐ N(y; cₐ[O], W[O, O] + R)
//   mean = ∑ πₐ (cₐ + W[:, O] (W[O, O] + R)⁻¹ (y − cₐ[O]))
#pragma once

#include "adaptive/predictors/inputs.hpp"
#include "linalg/cholesky.hpp"

namespace skillinfer::adaptive {

class Mixture {
 public:
  Mixture() = default;
  /// `rows` is X, n × p, without holes. It is not kept.
  Mixture(const RowMatrix& rows, const Execution& execution);

  /// `cholesky` is scratch.
  void predict(const Observation& observation, Cholesky& cholesky, RowArray& mean,
               const Execution& execution) const;

 private:
  RowMatrix centres_;  // a column for each part
  RowArray log_sizes_;
  RowMatrix covariance_;
};

}  // namespace skillinfer::adaptive
