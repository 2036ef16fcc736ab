#include "adaptive/predictors/dual_ridge.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "linalg/gram.hpp"

namespace skillinfer::adaptive {
namespace {

constexpr std::size_t kSpreadNeighbours = 16;

}  // namespace

DualRidge::DualRidge(const ImputedTable& table, const Factors& factors, Neighbours neighbours,
                     const Observation& observation, const RowArray& whitening,
                     const Execution& execution)
    : rows_(table.rows),
      loadings_(factors.loadings),
      neighbours_(neighbours),
      n_observed_(static_cast<double>(observation.values.size())) {
  const Indices observed = observation.features();
  const auto read = [&](std::size_t place, std::span<double> out) {
    const auto k = static_cast<Index>(place);
    const Index j = observed[place];
    auto cell = out.begin();
    for (const Neighbour& neighbour : neighbours)
      *cell++ = (rows_(row_of(neighbour), j) - observation.values[k]) * whitening[k];
    for (Index a = 0; a < loadings_.rows(); ++a) *cell++ = loadings_(a, j) * whitening[k];
  };
  const std::size_t size = neighbours.size() + view_of(loadings_).rows;
  const std::vector<double> cells = gram_matrix(observed.size(), size, read, execution);
  gram_ = as_eigen(ConstMatrix{cells.data(), size, size});
}

Eigen::ArrayXd DualRidge::distances() const {
  return gram_.diagonal().head(std::ssize(neighbours_)).array() / n_observed_;
}

// S = Aᵀ A, where A has the rows √(wᵢ / λ) (xᵢ − c) and then those of √V F. So the mean is
// c + Aᵀ (I + A[:, O] E⁻¹ A[:, O]ᵀ)⁻¹ A[:, O] E⁻¹ (y − c[O]).
void DualRidge::predict(const Eigen::ArrayXd& weights, double penalty,
                        const Eigen::ArrayXd& variances, Cholesky& cholesky, RowArray& mean,
                        const Execution& execution) const {
  const Index count = weights.size();
  const Index size = gram_.rows();
  const Eigen::VectorXd shares = weights / weights.sum();
  Eigen::ArrayXd scales(size);
  scales << (shares.array() / penalty).sqrt(), variances.sqrt();

  // The products of c[O] − y with the rows of B, and then with the same rows centred on c.
  const Eigen::VectorXd with_rows = gram_.leftCols(count) * shares;
  Eigen::VectorXd with_centred = with_rows;
  with_centred.head(count).array() -= shares.dot(with_rows.head(count));
  RowMatrix normal = gram_;
  normal.leftCols(count).colwise() -= with_rows;
  normal.topRows(count).rowwise() -= with_centred.transpose();
  for (Index a = 0; a < size; ++a) normal.row(a).array() *= scales[a] * scales.transpose();
  normal.diagonal().array() += 1.0;

  std::vector<std::int32_t> every(static_cast<std::size_t>(size));
  std::iota(every.begin(), every.end(), 0);
  cholesky.factor(view_of(normal), every, {}, execution);
  Eigen::ArrayXd solution = Eigen::ArrayXd::Zero(static_cast<Index>(cholesky.padded_size()));
  solution.head(size) = -scales * with_centred.array();
  cholesky.solve(solution.data());
  cholesky.solve_transposed(solution.data());
  solution.head(size) *= scales;

  const double on_centre = 1.0 - solution.head(count).sum();
  mean.setZero(rows_.cols());
  for (Index i = 0; i < count; ++i)
    mean +=
        (solution[i] + on_centre * shares[i]) * rows_.row(row_of(neighbours_.begin()[i])).array();
  for (Index a = 0; a < loadings_.rows(); ++a) {
    if (variances[a] > 0.0) mean += solution[count + a] * loadings_.row(a).array();
  }
}

void local_spreads(const ImputedTable& table, const Factors& factors, Neighbours neighbours,
                   RowArray& variance, RowArray& unexplained) {
  std::vector<Index> rows(std::min(kSpreadNeighbours, neighbours.size()));
  std::transform(neighbours.begin(), neighbours.begin() + std::ssize(rows), rows.begin(), row_of);
  const RowMatrix residuals = factors.residuals(table, rows);
  const Index count = residuals.rows();
  Eigen::ArrayXd weights =
      Eigen::ArrayXd::LinSpaced(count, 5.0, static_cast<double>(count) + 4.0).inverse();
  weights /= weights.sum();
  RowArray centre = RowArray::Zero(residuals.cols());
  for (Index i = 0; i < count; ++i) centre += weights[i] * table.rows.row(rows.begin()[i]).array();
  variance.setZero(centre.size());
  unexplained.setZero(centre.size());
  for (Index i = 0; i < count; ++i) {
    variance += weights[i] * (table.rows.row(rows.begin()[i]).array() - centre).square();
    unexplained += weights[i] * residuals.row(i).array().square();
  }
}

}  // namespace skillinfer::adaptive
