// The E step: the expected first and second moments of rows with holes, under a Gaussian.
#pragma once

#include "gaussian/covariance.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/dense.hpp"
#include "linalg/gram.hpp"
#include "support/row_split.hpp"

namespace skillinfer {

/// Sums over rows of z and of z zᵀ.
struct Moments {
  Eigen::VectorXd first;
  Eigen::MatrixXd second;
};

class Expectation {
 public:
  Expectation(const Standardised& table, const Execution& execution);

  /// The rows that have any value.
  [[nodiscard]] std::size_t rows() const { return n_complete_ + incomplete_.size(); }

  /// Returns false if the covariance is not positive definite.
  bool compute(const Eigen::VectorXd& mean, const Eigen::MatrixXd& covariance, Moments& moments);

 private:
  /// One fixed share of the rows. A row is solved through whichever is smaller, its observed block
  /// of the covariance or its hidden block of the precision.
  struct Part {
    explicit Part(std::size_t cols) : filled(cols) {}

    void reset(Eigen::Index cols);
    void add_dense(ConstMatrix precision, ConstMatrix inverse, const Eigen::VectorXd& mean,
                   const Execution& execution);
    void add_sparse(ConstMatrix inverse, const Eigen::VectorXd& mean);

    RowSplit split;
    Cholesky cholesky;
    std::vector<std::int32_t> factored;  // the observed set that `cholesky` belongs to
    Eigen::VectorXd residual;
    Eigen::VectorXd solved;
    GramSum filled;  // dense rows, completed by their conditional means ...
    Moments dense;   // ... their sum, and their conditional covariances
    Moments sparse;  // Σ a and Σ (a aᵀ − A⁻¹), with A = Σ[O, O] and a = A⁻¹ (z − μ)[O]
    std::size_t n_sparse = 0;
  };

  void add_rows(Part& part, std::span<const std::size_t> rows, const Eigen::VectorXd& mean,
                ConstMatrix covariance, ConstMatrix precision, const Execution& execution) const;

  const Standardised& table_;
  const Execution& execution_;
  std::vector<std::int32_t> all_;
  std::vector<std::size_t> incomplete_;  // equal patterns side by side
  std::size_t n_complete_ = 0;
  bool has_dense_rows_ = false;
  Moments complete_;
  Cholesky whole_;
  std::vector<Part> parts_;
};

}  // namespace skillinfer
