// A mixture of Gaussians that share one covariance, with its centres from k-means.
#pragma once

#include "linalg/cholesky.hpp"
#include "linalg/dense.hpp"

namespace skillinfer::adaptive {

class Mixture {
 public:
  Mixture() = default;
  /// `rows` has no holes.
  Mixture(const RowMatrix& rows, const Execution& execution);

  /// The mean of every feature, given the observed ones' `values`. `noise` holds a standard
  /// deviation for every feature, and `cholesky` is scratch.
  [[nodiscard]] RowArray predict(Indices observed, const RowArray& values, const RowArray& noise,
                                 Cholesky& cholesky, const Execution& execution) const;

 private:
  RowMatrix centres_;  // a column for each part
  RowArray log_sizes_;
  RowMatrix covariance_;
};

}  // namespace skillinfer::adaptive
