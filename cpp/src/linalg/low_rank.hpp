// Products with Σ = diag(d) + F Fᵀ and with its factor F, which is K × r.
#pragma once

#include <vector>

#include "linalg/dense.hpp"
#include "skillinfer/execution.hpp"
#include "skillinfer/low_rank.hpp"
#include "support/indices.hpp"

namespace skillinfer {

/// Throws unless d and F have `size` rows, and d is finite and not negative.
void check_low_rank(LowRankView covariance, std::size_t size);

inline Eigen::Map<const Eigen::VectorXd> factor_row(ConstMatrix factor, std::size_t feature) {
  return {factor.row(feature).data(), static_cast<Index>(factor.cols)};
}

/// Fᵀ diag(weights) F, r × r. The weights must not be negative.
RowMatrix weighted_gram(ConstMatrix factor, std::span<const double> weights,
                        const Execution& execution);

/// panel[k][c] = F[features[c], k], for up to kPanel features. Spare columns repeat the last one.
void gather_factor(ConstMatrix factor, Indices features, double* panel);

/// A matrix W, q × r, laid out to multiply panels of r rows.
class PanelProduct {
 public:
  void assign(ConstMatrix left);
  /// The rows of a result: q, and then zeros.
  [[nodiscard]] std::size_t padded_rows() const { return padded_rows_; }
  /// result = W panel
  void multiply(const double* panel, double* result) const;

 private:
  std::size_t depth_ = 0;
  std::size_t padded_rows_ = 0;
  std::vector<double> strips_;
};

/// product = F Wᵀ, K × q, for W of q × r.
void multiply_factor(ConstMatrix factor, ConstMatrix left, Matrix product,
                     const Execution& execution);

/// fᵀ A f for each row f of F, where A is r × r.
Eigen::VectorXd quadratic_forms(ConstMatrix factor, ConstMatrix middle, const Execution& execution);

/// The diagonal of Σ W Σ, for W = diag(weights) and gram = Fᵀ W F.
Eigen::VectorXd squared_row_lengths(LowRankView covariance, std::span<const double> weights,
                                    ConstMatrix gram, const Execution& execution);

/// Σ itself, row-major and exactly symmetric.
std::vector<double> to_dense(LowRankView covariance, const Execution& execution);

}  // namespace skillinfer
