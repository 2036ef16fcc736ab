#include "adaptive/overlap.hpp"

#include <algorithm>

namespace skillinfer::adaptive {
namespace {

// A pair seen in this many rows owes about half of its correlation to EM's prior.
constexpr double kPriorRows = 6.0;

}  // namespace

Overlap::Overlap(const RowMatrix& rows) : n_rows_(static_cast<double>(rows.rows())) {
  std::vector<Index> with_holes;
  for (Index i = 0; i < rows.rows(); ++i) {
    if (rows.row(i).hasNaN()) with_holes.push_back(i);
  }
  if (with_holes.empty()) return;
  const RowMatrix real = (!rows(with_holes, kAll).array().isNaN()).cast<double>();
  multiply_transposed(view_of(real), view_of(real), pairs_);
  pairs_.array() += n_rows_ - static_cast<double>(with_holes.size());

  constexpr Index kUnvisited = -1;
  blocks_.assign(static_cast<std::size_t>(rows.cols()), kUnvisited);
  std::vector<Index> pending;
  for (Index first = 0; first < rows.cols(); ++first) {
    if (block(first) != kUnvisited) continue;
    blocks_.begin()[first] = first;
    pending.push_back(first);
    while (!pending.empty()) {
      const Index a = pending.back();
      pending.pop_back();
      for (Index b = first; b < rows.cols(); ++b) {
        if (block(b) != kUnvisited || pairs_(a, b) == 0.0) continue;
        blocks_.begin()[b] = first;
        pending.push_back(b);
      }
    }
  }
}

double Overlap::scarcity(Index j) const {
  return is_complete() ? 0.0 : 1.0 / std::sqrt(std::max(count(j), 1.0)) - 1.0 / std::sqrt(n_rows_);
}

void Overlap::separate_blocks(Matrix covariance) const {
  for (std::size_t a = 0; a < blocks_.size(); ++a) {
    for (std::size_t b = 0; b < blocks_.size(); ++b) {
      if (blocks_[a] != blocks_[b]) covariance(a, b) = 0.0;
    }
  }
}

void Overlap::unsupported_shares(const RowMatrix& covariance, Indices observed, const Gain& gain,
                                 RowArray& shares) const {
  shares.setZero(covariance.cols());
  if (is_complete()) return;
  RowArray total = RowArray::Constant(shares.size(), 1e-300);
  for (Index k = 0; k < gain.slopes.rows(); ++k) {
    const Index j = observed.begin()[k];
    const auto weights = gain.slopes.row(k).array().abs() * std::sqrt(covariance(j, j));
    shares += weights / (1.0 + (pairs_.row(j).array() * (pair_weight_ / kPriorRows)).cube());
    total += weights;
  }
  shares /= total;
}

}  // namespace skillinfer::adaptive
