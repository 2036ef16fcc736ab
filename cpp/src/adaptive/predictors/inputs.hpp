// What the base predictors read. Their headers share this notation: the table X has n rows and p
// features, the query has observed k of them, O, with values y and noise variances R = diag(σ[O]²),
// and it has m neighbours, with rows xᵢ and squared distances dᵢ.
//
// Every predictor but the posterior needs k ≥ 1. Results are resized to p, and cover the observed
// features too. Inputs may alias each other; a result or scratch may alias nothing, unless its
// header says so.
#pragma once

#include <span>

#include "linalg/dense.hpp"
#include "neighbours/nearest.hpp"
#include "support/row_split.hpp"

namespace skillinfer::adaptive {

/// A Gaussian, and the rows with their holes filled by it.
struct ImputedTable {
  RowArray mean;         ///< μ, p
  RowMatrix covariance;  ///< Σ, p × p; empty for a wide table, which has Factors
  RowMatrix rows;        ///< X, n × p
};

/// One query's observed features.
struct Observation {
  /// `row` is NaN where hidden, and `noise_std` holds σ. Each has p entries, and is copied.
  void assign(const RowArray& row, const RowArray& noise_std) {
    split.assign({row.data(), static_cast<std::size_t>(row.size())});
    values = row(features());
    noise = noise_std;
    noise_variances = noise(features()).square();
  }

  /// O, ascending.
  [[nodiscard]] Indices features() const { return split.observed(); }

  RowSplit split;
  RowArray values;           ///< y, k
  RowArray noise;            ///< σ, p
  RowArray noise_variances;  ///< the diagonal of R, k
};

/// At least one row of X, nearest first, with every dᵢ > 0.
using Neighbours = std::span<const Neighbour>;

inline Index row_of(const Neighbour& neighbour) { return static_cast<Index>(neighbour.row); }

}  // namespace skillinfer::adaptive
