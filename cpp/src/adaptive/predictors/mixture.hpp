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

#include "adaptive/tiles.hpp"

namespace skillinfer::adaptive {

class Mixture {
 public:
  Mixture() = default;
  /// `rows` is X − μ, and `tiles` holds the same. Neither is kept.
  Mixture(const Block& rows, std::span<const RowTile> tiles, const Execution& execution);

  void predict(const CentredTable& table, const CentredObservation& observation, Scratch& scratch,
               RowArray& mean, const Execution& execution) const;

 private:
  Block centres_;     // a row for each part, less μ
  Block by_feature_;  // their transpose
  Vector log_sizes_;
  Block covariance_;
};

}  // namespace skillinfer::adaptive
