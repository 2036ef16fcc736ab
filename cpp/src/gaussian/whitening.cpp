#include "gaussian/whitening.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "linalg/cholesky.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"
#include "support/row_split.hpp"

namespace skillinfer {
namespace {

/// Consecutive rows that observe the same features share one factor.
class Whitener {
 public:
  Whitener(ConstMatrix covariance, std::span<const double> noise, ConstMatrix loadings)
      : covariance_(covariance), noise_(noise), loadings_(loadings), directions_(loadings.rows) {}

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
      cholesky_.factor(covariance_, used_, noise_, {});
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
  void solve(std::span<const double> row, AlignedVector<double>& solved) const {
    solved.assign(cholesky_.padded_size(), 0.0);
    for (std::size_t k = 0; k < used_.size(); ++k)
      solved[k] = row[static_cast<std::size_t>(used_[k])];
    cholesky_.solve(solved.data());
  }

  [[nodiscard]] double dot(const AlignedVector<double>& a, const AlignedVector<double>& b) const {
    return std::inner_product(a.data(), a.data() + used_.size(), b.data(), 0.0);
  }

  ConstMatrix covariance_;
  std::span<const double> noise_;
  ConstMatrix loadings_;
  RowSplit split_;
  Cholesky cholesky_;
  std::vector<std::int32_t> used_;
  std::vector<std::int32_t> factored_;
  std::vector<AlignedVector<double>> directions_;
  AlignedVector<double> whitened_;
};

}  // namespace

void whiten(ConstMatrix covariance, ConstMatrix deviations, std::span<const double> noise,
            ConstMatrix loadings, Matrix result, const Execution& execution) {
  const std::size_t size = covariance.rows;
  require(covariance.cols == size && deviations.cols == size && noise.size() == size &&
              loadings.cols == size && loadings.rows > 0,
          "the batch, the noise and the loadings need a value for each feature");
  require(result.rows == deviations.rows && result.cols == loadings.rows + 2,
          "the result has the wrong shape");
  const std::size_t most = std::min(size, kMostWhitened);
  for_blocks(
      deviations.rows, block_size(size + most * most * most / 8), execution,
      [&] { return Whitener(covariance, noise, loadings); },
      [&](Whitener& whitener, std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i)
          whitener.whiten_row(deviations.row(i), result.row(i));
      });
}

}  // namespace skillinfer
