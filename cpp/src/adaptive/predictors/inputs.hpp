// What the base predictors read. Their headers share this notation: the table X has n rows and p
// features, the query has observed k of them, O, with values y and noise variances R = diag(σ[O]²),
// and it has m neighbours, with rows xᵢ and squared distances dᵢ.
//
// Every predictor but the posterior needs k ≥ 1. Results are resized to p, and cover the observed
// features too. Inputs may alias each other; a result or scratch may alias nothing.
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

/// One query's observed features. Assigning another row of the same table allocates nothing.
class Observation {
 public:
  /// `row` is NaN where hidden, and `noise_std` holds σ. Each has p entries, and is copied.
  void assign(const RowArray& row, const RowArray& noise_std) {
    split.assign({row.data(), static_cast<std::size_t>(row.size())});
    noise = noise_std;
    values_.resize(row.size());
    noise_variances_.resize(row.size());
    for (Index k = 0; k < size(); ++k) {
      const Index j = features().begin()[k];
      values_[k] = row[j];
      noise_variances_[k] = noise[j] * noise[j];
    }
  }

  /// O, ascending.
  [[nodiscard]] Indices features() const { return split.observed(); }
  /// k
  [[nodiscard]] Index size() const { return std::ssize(features()); }
  /// y, k
  [[nodiscard]] Eigen::Map<RowArray> values() { return {values_.data(), size()}; }
  [[nodiscard]] Eigen::Map<const RowArray> values() const { return {values_.data(), size()}; }
  /// The diagonal of R, k
  [[nodiscard]] Eigen::Map<const RowArray> noise_variances() const {
    return {noise_variances_.data(), size()};
  }

  RowSplit split;
  RowArray noise;  ///< σ, p

 private:
  RowArray values_;
  RowArray noise_variances_;
};

/// At least one row of X, nearest first, with every dᵢ > 0.
using Neighbours = std::span<const Neighbour>;

inline Index row_of(const Neighbour& neighbour) { return static_cast<Index>(neighbour.row); }

}  // namespace skillinfer::adaptive
