#include "adaptive/predictors/dual_ridge.hpp"

#include <algorithm>
#include <array>

#include "support/require.hpp"

namespace skillinfer::adaptive {
namespace {

constexpr Index kSpreadNeighbours = 16;

constexpr std::size_t kDualRoom = round_up(kMostWideNeighbours, kBlock) + kFactorRoom;
/// A value for each row of B, on the stack.
using PerDualRow = Eigen::Array<double, Eigen::Dynamic, 1, Eigen::ColMajor, kDualRoom>;

}  // namespace

void DualRidge::resize(const ImputedTable& table, const Factors& factors) {
  const Index size = std::min(kMostWideNeighbours, table.rows.rows()) + factors.loadings.rows();
  if (size != gram_.rows()) sum_ = GramSum(static_cast<std::size_t>(size));
  std::ranges::fill(sum_.row(), 0.0);
  gram_.setZero(size, size);
  normal_.resize(size, size);
}

// The sum and the Cholesky factor take their memory on first use.
void DualRidge::reserve(const ImputedTable& table, const Factors& factors) {
  resize(table, factors);
  sum_.add({});
  sum_.move_into({gram_.data(), static_cast<std::size_t>(gram_.size())}, {});
  normal_.setIdentity();
  cholesky_.factor_leading(view_of(normal_), view_of(normal_).rows, {}, {});
}

void DualRidge::assign(const ImputedTable& table, const Factors& factors, Neighbours neighbours,
                       const Observation& observation, const Eigen::Map<const RowArray>& whitening,
                       const Execution& execution) {
  require(std::ssize(neighbours) <= std::min(kMostWideNeighbours, table.rows.rows()),
          "a wide query has too many neighbours");
  resize(table, factors);
  rows_ = &table.rows;
  loadings_ = &factors.loadings;
  neighbours_ = neighbours;
  n_observed_ = static_cast<double>(observation.size());
  for (Index k = 0; k < observation.size(); ++k) {
    const Index j = observation.features().begin()[k];
    const double value = observation.values()[k];
    const double scale = whitening[k];
    double* cell = sum_.row().data();
    for (const Neighbour& neighbour : neighbours)
      *cell++ = (table.rows(row_of(neighbour), j) - value) * scale;
    for (Index a = 0; a < loadings_->rows(); ++a) *cell++ = factors.loadings(a, j) * scale;
    sum_.add(execution);
  }
  sum_.move_into({gram_.data(), static_cast<std::size_t>(gram_.size())}, execution);
}

PerNeighbour DualRidge::distances() const {
  return gram_.diagonal().head(std::ssize(neighbours_)).array() / n_observed_;
}

// S = Aᵀ A, where A has the rows √(wᵢ / λ) (xᵢ − c) and then those of √V F. So the mean is
// c + Aᵀ (I + A[:, O] E⁻¹ A[:, O]ᵀ)⁻¹ A[:, O] E⁻¹ (y − c[O]).
void DualRidge::predict(const PerNeighbour& weights, double penalty, const PerFactor& variances,
                        RowArray& mean, const Execution& execution) {
  const Index count = weights.size();
  const Index size = count + variances.size();
  const PerNeighbour shares = weights / weights.sum();
  PerDualRow scales(size);
  scales << (shares / penalty).sqrt(), variances.sqrt();

  // The products of c[O] − y with the rows of B, and then with the same rows centred on c.
  PerDualRow with_rows(size);
  with_rows.matrix().noalias() = gram_.topLeftCorner(size, count) * shares.matrix();
  PerDualRow with_centred = with_rows;
  with_centred.head(count) -= (shares * with_rows.head(count)).sum();
  for (Index a = 0; a < size; ++a) {
    auto row = normal_.row(a).head(size).array();
    row = gram_.row(a).head(size);
    row.head(count) -= with_rows[a];
    if (a < count) row -= with_centred.transpose();
    row *= scales[a] * scales.transpose();
    row[a] += 1.0;
  }

  cholesky_.factor_leading(view_of(normal_), static_cast<std::size_t>(size), {}, execution);
  PerDualRow solution = PerDualRow::Zero(kDualRoom);
  solution.head(size) = -scales * with_centred;
  cholesky_.solve(solution.data());
  cholesky_.solve_transposed(solution.data());
  solution.head(size) *= scales;

  const double on_centre = 1.0 - solution.head(count).sum();
  mean.setZero(rows_->cols());
  for (Index i = 0; i < count; ++i)
    mean +=
        (solution[i] + on_centre * shares[i]) * rows_->row(row_of(neighbours_.begin()[i])).array();
  for (Index a = 0; a < loadings_->rows(); ++a) {
    if (variances[a] > 0.0) mean += solution[count + a] * loadings_->row(a).array();
  }
}

void LocalSpreads::reserve(const Factors& factors) {
  scores_.setZero(kSpreadNeighbours, factors.loadings.rows());
  product_.assign(view_of(scores_));
  explained_.resize(kSpreadNeighbours, factors.loadings.cols());
  centre_.setZero(factors.loadings.cols());
}

void LocalSpreads::measure(const ImputedTable& table, const Factors& factors, Neighbours neighbours,
                           RowArray& variance, RowArray& unexplained) {
  reserve(factors);
  const Index count = std::min<Index>(kSpreadNeighbours, std::ssize(neighbours));
  const auto row = [&](Index i) { return row_of(neighbours.begin()[i]); };
  for (Index i = 0; i < count; ++i)
    scores_.row(i).head(factors.n_axes()) = factors.scores.row(row(i));
  product_.assign(view_of(scores_));
  std::array<double, round_up(kSpreadNeighbours, kBlock) * kPanel> result{};
  factors.map_loadings(explained_, [&](const double* panel) {
    product_.multiply(panel, result.data());
    return result.data();
  });

  PerNeighbour weights =
      PerNeighbour::LinSpaced(count, 5.0, static_cast<double>(count) + 4.0).inverse();
  weights /= weights.sum();
  for (Index i = 0; i < count; ++i) centre_ += weights[i] * table.rows.row(row(i)).array();
  variance.setZero(centre_.size());
  unexplained.setZero(centre_.size());
  for (Index i = 0; i < count; ++i) {
    const auto values = table.rows.row(row(i)).array();
    variance += weights[i] * (values - centre_).square();
    unexplained += weights[i] * (values - table.mean - explained_.row(i).array()).square();
  }
}

}  // namespace skillinfer::adaptive
