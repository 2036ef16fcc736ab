// EM's E step against the textbook, on tables that take each of its routes.
#include "check.hpp"
#include "gaussian/expectation.hpp"

using namespace skillinfer;
using namespace test;

namespace {

void check_moments(Table table) {
  const auto size = static_cast<Index>(table.cols);
  const ColumnSummary summary = summarize_columns(table.view(), {});
  const Standardised standardised(table.view(), summary);
  CHECK(standardised.cols() == table.cols);
  const Eigen::VectorXd mean = Eigen::VectorXd::LinSpaced(size, -0.3, 0.4);
  Eigen::MatrixXd covariance(size, size);
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < size; ++j)
      covariance(i, j) =
          0.3 + mean[i] * mean[j] + std::pow(0.7, static_cast<double>(std::abs(i - j)));
  }
  const Gaussian prior{
      {mean.begin(), mean.end()}, {covariance.data(), covariance.data() + size * size}, {}};

  Moments expected{Eigen::VectorXd::Zero(size), Eigen::MatrixXd::Zero(size, size)};
  std::vector<double> row(table.cols);
  std::size_t rows = 0;
  for (std::size_t i = 0; i < table.rows; ++i) {
    standardised.read(i, row);
    if (as_eigen(row).isNaN().all()) continue;
    ++rows;
    const Gaussian given = posterior(prior, row, std::vector(table.cols, 0.0));
    const Eigen::Map<const Eigen::VectorXd> centre(given.mean.data(), size);
    expected.first += centre;
    expected.second += Eigen::Map<const Eigen::MatrixXd>(given.covariance.data(), size, size) +
                       centre.lazyProduct(centre.transpose());
  }

  const Execution execution;
  Expectation expectation(standardised, execution);
  CHECK(expectation.rows() == rows);
  Moments found;
  CHECK(expectation.compute(-mean, 2.0 * covariance, found));  // nothing of it may linger
  CHECK(!expectation.compute(mean, -covariance, found));
  CHECK(expectation.compute(mean, covariance, found));
  for (Index j = 0; j < size; ++j) {
    CHECK(near(found.first[j], expected.first[j]));
    for (Index i = 0; i <= j; ++i) CHECK(near(found.second(i, j), expected.second(i, j)));
  }

  const Execution threads{3, {}};
  Moments threaded;
  CHECK(Expectation(standardised, threads).compute(mean, covariance, threaded));
  CHECK(threaded.first == found.first && threaded.second == found.second);
}

/// Rows miss the features from one of `cuts` on, in turn.
Table stepped_table(std::size_t rows, std::size_t cols, const std::vector<std::size_t>& cuts) {
  Table table = random_table(rows, cols);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = cuts[i % cuts.size()]; j < cols; ++j) table.view()(i, j) = kHole;
  }
  return table;
}

}  // namespace

int main() {
  for (const double holes : {0.1, 0.5, 0.8}) {
    for (const std::size_t cols : {2U, 5U, 16U, 25U}) check_moments(random_table(61, cols, holes));
  }
  check_moments(random_table(4000, 25, 0.45));                // several parts, and both forms
  check_moments(stepped_table(60, 40, {0, 14, 26, 39, 40}));  // common patterns of both forms
  check_moments(
      stepped_table(8, 131, {131, 131, 3, 64, 66, 70, 129, 40}));  // blocks too large for lanes
}
