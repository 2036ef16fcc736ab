// The E step: the expected first and second moments of rows with holes, under a Gaussian.
#pragma once

#include "gaussian/lane_rows.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/sandwich.hpp"
#include "support/row_split.hpp"

namespace skillinfer {

class Expectation {
 public:
  Expectation(const Standardised& table, const Execution& execution);

  /// The rows that have any value.
  [[nodiscard]] std::size_t rows() const { return n_complete_ + n_incomplete_; }

  /// Only the upper triangle of the second moments is valid. Returns false if the covariance is not
  /// positive definite.
  bool compute(const Eigen::VectorXd& mean, const Eigen::MatrixXd& covariance, Moments& moments);

 private:
  /// One fixed share of the rows.
  struct Part {
    explicit Part(std::size_t cols) : sums(cols) {}

    void add_dense(const StepModel& model, ConstMatrix inverse, const Execution& execution);
    void add_sparse(const StepModel& model, ConstMatrix inverse);

    LaneRows lanes;
    std::vector<std::size_t> others;  // large blocks and common patterns, equal ones side by side
    RowSplit split;
    Cholesky cholesky;
    std::vector<std::int32_t> factored;  // the observed set that `cholesky` belongs to
    Eigen::VectorXd residual;
    Eigen::VectorXd solved;
    RowSums sums;
  };

  struct Row {
    std::size_t index;
    std::size_t n_hidden;
    std::uint64_t pattern;
  };

  [[nodiscard]] bool is_dense(std::size_t n_hidden) const { return n_hidden < dense_below_; }
  void choose_forms(std::span<const Row> rows);
  void share_out(std::span<const Row> rows);
  void add_rows(Part& part, const StepModel& model, const Execution& execution) const;
  void add_sparse_sums(const StepModel& model, Moments& moments);

  const Standardised& table_;
  const Execution& execution_;
  std::size_t n_complete_ = 0;
  std::size_t n_incomplete_ = 0;
  std::size_t n_sparse_ = 0;
  std::size_t dense_below_ = 0;
  Sandwich sandwich_;
  Moments complete_;
  Cholesky whole_;
  std::vector<Part> parts_;
};

}  // namespace skillinfer
