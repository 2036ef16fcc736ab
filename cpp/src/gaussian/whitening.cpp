#include "gaussian/whitening.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "linalg/cholesky.hpp"
#include "linalg/low_rank.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"
#include "support/row_split.hpp"

namespace skillinfer {
namespace {

/// Consecutive rows that observe the same features share one factor.
class Whitener {
 public:
  Whitener(GaussianView prior, std::span<const double> noise, ConstMatrix loadings)
      : prior_(prior), noise_(noise), loadings_(loadings), directions_(loadings.rows) {}

  void whiten_row(std::span<const double> deviation, std::span<double> result) {
    std::fill(result.begin(), result.end(), 0.0);
    split_.assign(deviation);
    const Indices observed = split_.observed();
    if (observed.empty()) return;
    used_.resize(std::min(observed.size(), kMostWhitened));
    for (std::size_t k = 0; k < used_.size(); ++k)
      used_[k] = observed[k * observed.size() / used_.size()];
    if (used_ != factored_) {
      factored_ = used_;
      factor();
      for (std::size_t d = 0; d < loadings_.rows; ++d) solve(loadings_.row(d), directions_[d]);
    }
    solve(deviation, whitened_);
    for (std::size_t d = 0; d < loadings_.rows; ++d) result[d] = dot(whitened_, directions_[d]);
    const double reach = dot(directions_[0], directions_[0]);
    const double explained = reach > 0.0 ? result[0] * result[0] / reach : 0.0;
    result[loadings_.rows] = std::max(dot(whitened_, whitened_) - explained, 0.0);
    result[loadings_.rows + 1] = static_cast<double>(used_.size());
  }

 private:
  void factor() {
    if (!prior_.is_low_rank()) {
      cholesky_.factor(prior_.covariance, used_, noise_, {});
      return;
    }
    const auto [diagonal, factor] = prior_.low_rank;
    const RowMatrix loadings = as_eigen(factor)(used_, kAll).transpose();
    multiply_transposed(view_of(loadings), view_of(loadings), block_);
    block_.diagonal() += as_eigen(diagonal)(used_).matrix().transpose();
    const RowArray noise = as_eigen(noise_)(used_);
    cholesky_.factor_leading(view_of(block_), used_.size(), {noise.data(), used_.size()}, {});
  }

  void solve(std::span<const double> row, AlignedVector<double>& solved) const {
    solved.assign(cholesky_.padded_size(), 0.0);
    for (std::size_t k = 0; k < used_.size(); ++k)
      solved[k] = row[static_cast<std::size_t>(used_[k])];
    cholesky_.solve(solved.data());
  }

  [[nodiscard]] double dot(const AlignedVector<double>& a, const AlignedVector<double>& b) const {
    return std::inner_product(a.data(), a.data() + used_.size(), b.data(), 0.0);
  }

  GaussianView prior_;
  std::span<const double> noise_;
  ConstMatrix loadings_;
  RowSplit split_;
  RowMatrix block_;  // Σ[O, O], from the low-rank form
  Cholesky cholesky_;
  std::vector<std::int32_t> used_;
  std::vector<std::int32_t> factored_;
  std::vector<AlignedVector<double>> directions_;
  AlignedVector<double> whitened_;
};

}  // namespace

void whiten(GaussianView prior, ConstMatrix deviations, std::span<const double> noise,
            ConstMatrix loadings, Matrix result, const Execution& execution) {
  const std::size_t size = noise.size();
  if (prior.is_low_rank()) check_low_rank(prior.low_rank, size);
  const ConstMatrix dense = prior.covariance;
  require((prior.is_low_rank() || (dense.rows == size && dense.cols == size)) &&
              deviations.cols == size && loadings.cols == size && loadings.rows > 0,
          "the batch, the noise and the loadings need a value for each feature");
  require(result.rows == deviations.rows && result.cols == loadings.rows + 2,
          "the result has the wrong shape");
  const std::size_t most = std::min(size, kMostWhitened);
  for_blocks(
      deviations.rows, block_size(size + most * most * most / 8), execution,
      [&] { return Whitener(prior, noise, loadings); },
      [&](Whitener& whitener, std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i)
          whitener.whiten_row(deviations.row(i), result.row(i));
      });
}

}  // namespace skillinfer
