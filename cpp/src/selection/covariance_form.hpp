// What selection reads of a covariance Σ, in either form. W is a diagonal of weights.
#pragma once

#include <memory>

#include "linalg/dense.hpp"
#include "skillinfer/execution.hpp"
#include "skillinfer/low_rank.hpp"

namespace skillinfer {

class CovarianceForm {
 public:
  virtual ~CovarianceForm() = default;

  [[nodiscard]] virtual Eigen::VectorXd diagonal() const = 0;
  /// Row j of Σ, which stays valid as long as this object.
  virtual Eigen::Map<const Eigen::RowVectorXd> row(Index j) = 0;
  /// T Σ
  [[nodiscard]] virtual RowMatrix project(ConstMatrix targets) const = 0;
  /// Sets W, and returns the diagonal of Σ W Σ.
  virtual Eigen::VectorXd weigh(const Eigen::RowVectorXd& weights) = 0;
  /// Row j of Σ W Σ.
  virtual Eigen::RowVectorXd reach_row(Index j) = 0;
};

/// The arguments must outlive the result.
std::unique_ptr<CovarianceForm> form_of(ConstMatrix covariance);
std::unique_ptr<CovarianceForm> form_of(LowRankView covariance, const Execution& execution);

}  // namespace skillinfer
