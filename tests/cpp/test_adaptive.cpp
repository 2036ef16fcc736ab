// The parts of adaptive that guard its intervals, against plain references and planted answers.
#include <algorithm>

#include "adaptive/adaptive.hpp"
#include "adaptive/error_sum.hpp"
#include "adaptive/given.hpp"
#include "adaptive/joint.hpp"
#include "adaptive/keying.hpp"
#include "adaptive/marginal.hpp"
#include "adaptive/outliers.hpp"
#include "adaptive/overlap.hpp"
#include "adaptive/trend.hpp"
#include "adaptive/twin_chance.hpp"
#include "adaptive/twins.hpp"
#include "check.hpp"

using namespace skillinfer;
using namespace skillinfer::adaptive;
using test::kHole;
using test::near;

namespace {

RowMatrix random_rows(std::size_t rows, std::size_t cols, double holes = 0.0) {
  return as_eigen(ConstMatrix(test::random_table(rows, cols, holes).view()));
}

ImputedTable with_moments(const RowMatrix& rows) {
  const RowMatrix centred = rows.rowwise() - rows.colwise().mean();
  return {rows.colwise().mean(),
          centred.transpose().lazyProduct(centred) / static_cast<double>(rows.rows()), rows};
}

/// Observes the first features.
struct Seen {
  Seen(const ImputedTable& table, const RowArray& values, double noise) {
    RowArray row = RowArray::Constant(table.mean.size(), kHole);
    row.head(values.size()) = values;
    observation.assign(row, RowArray::Constant(row.size(), noise));
    Cholesky cholesky;
    gain.solve(table.covariance, observation.features(), observation.noise, cholesky, {});
  }

  Observation observation;
  Gain gain;
};

void check_fences() {
  RowMatrix rows = random_rows(50, 4);
  rows(3, 0) = -999.0;
  rows(4, 0) = 1e6;
  rows.col(2).head(10).array() += 1000.0;  // a cluster
  rows.col(3).setZero();
  rows(0, 3) = 1.0;  // a rare yes
  const std::vector<Fence> fences = find_fences(view_of(rows));
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < rows.cols(); ++j)
      CHECK(fences.begin()[j].excludes(rows(i, j)) == (j == 0 && (i == 3 || i == 4)));
  }
}

void check_keying() {
  for (const double holes : {0.0, 0.4}) {
    RowMatrix z = random_rows(200, 8, holes).array() - 5.0;
    const std::vector<bool> before = find_reverse_keyed(z);
    CHECK(std::count(before.begin(), before.end(), before[0]) == 8);
    z.col(2) *= -1.0;
    const std::vector<bool> after = find_reverse_keyed(z);
    for (std::size_t j = 0; j < 8; ++j) CHECK((after[j] != before[j]) == (j == 2));
  }
  // Four values cannot outvote seven features that agree.
  RowMatrix z = random_rows(200, 8).array() - 5.0;
  z.col(2) *= -1.0;
  z.col(2).tail(196).setConstant(kHole);
  CHECK(first_factor_loadings(z)[2] * first_factor_loadings(z)[0] < 0.0);
  CHECK(find_reverse_keyed(z)[2] == find_reverse_keyed(z)[0]);
}

// On a straight line, the slide ends exactly on the outermost row.
void check_trend() {
  RowMatrix rows(21, 3);
  for (Index i = 0; i < 21; ++i) {
    const auto level = static_cast<double>(i);
    rows.row(i) << level, 2.0 * level, -3.0 * level;
  }
  const ImputedTable table = with_moments(rows);
  const Trend trend(table);
  Extrapolation found;
  for (const double value : {-4.0, 10.5, 19.0, 27.0}) {
    const Seen seen(table, RowArray::Constant(1, value), 0.0);
    const double g = (seen.gain.slopes.row(0).array() * trend.weights()).sum();
    trend.locate(table, seen.observation, {&g, 1}, found);
    const double beyond = value - std::clamp(value, 0.0, 20.0);
    for (Index j = 0; j < 3; ++j) CHECK(near(found.slide * found.slopes[j], beyond * rows(1, j)));
    CHECK((found.exposure > 1.0) == (beyond != 0.0) && (found.exposure < 0.01) == (value == 10.5));
  }
}

void check_overlap() {
  const ImputedTable table = with_moments(random_rows(30, 5));
  RowMatrix rows = table.rows;  // 0 meets 1, and 1 meets 2; 3 and 4 meet only each other
  rows.topRightCorner(10, 3).setConstant(kHole);
  rows.block(10, 3, 4, 2).setConstant(kHole);
  rows.bottomLeftCorner(20, 1).setConstant(kHole);
  rows.bottomLeftCorner(16, 3).setConstant(kHole);
  const Overlap overlap(rows);
  RowMatrix separated = table.covariance;
  overlap.separate_blocks(writable_view_of(separated));
  const Seen seen(table, RowArray::Zero(2), 0.1);
  RowArray shares;
  Scratch scratch;
  overlap.unsupported_shares(CentredTable(table), seen.observation.features(),
                             single::narrowed(seen.gain.slopes), scratch, shares);
  const auto both = [&](Index a, Index b) {
    return static_cast<double>((!(rows.col(a) + rows.col(b)).array().isNaN()).count());
  };
  for (Index j = 0; j < 5; ++j) {
    CHECK(overlap.block(j) == (j < 3 ? 0 : 3) && overlap.count(j) == both(j, j));
    CHECK(separated(0, j) == (j < 3 ? table.covariance(0, j) : 0.0));
    double sum = 0.0;
    double total = 0.0;
    for (Index k = 0; k < 2; ++k) {
      const double weight = std::abs(seen.gain.slopes(k, j)) * std::sqrt(table.covariance(k, k));
      sum += weight / (1.0 + std::pow(both(k, j) / 6.0, 3));
      total += weight;
    }
    CHECK(near(shares[j], sum / total, 1e-6));
  }
}

void check_twins() {
  RowMatrix rows = random_rows(60, 30);
  rows.row(20) = rows.row(7).array() + 0.01;
  rows.row(50) = rows.row(7);
  std::vector<Index> all(60);
  for (Index i = 0; i < 60; ++i) all.begin()[i] = i;
  CHECK(find_twins(rows, all, 10.0, {}) == all);
  std::vector<Index> expected = all;
  expected[20] = expected[50] = 7;
  CHECK(find_twins(rows, all, 0.0, {.threads = 3}) == expected);
  CHECK(find_twins(rows, std::span(all).subspan(50, 1), 0.0, {}) == expected);
}

// Three in four of the trials at a short distance have twins, and one in four at a long one.
void check_twin_chance() {
  const Trial close{{}, {}, {-7.0, -3.0, -8.0}, {}};
  const Trial apart{{}, {}, {-4.0, -3.0, -8.0}, {}};
  std::vector<Trial> without_twins(400, apart);
  std::vector<Trial> with_twins(400, close);
  std::fill_n(without_twins.begin(), 100, close);
  std::fill_n(with_twins.begin(), 100, apart);
  const TwinSlopes slopes = fit_twin_slopes(without_twins, with_twins);
  CHECK(near(twin_chance(slopes, close.distances), 0.75, 1e-3));
  CHECK(near(twin_chance(slopes, apart.distances), 0.25, 1e-3));
}

void check_joint() {
  const ImputedTable table = with_moments(random_rows(40, 6));
  const Seen seen(table, RowArray::Zero(2), 0.3);
  std::vector<Neighbour> neighbours(10);
  for (std::size_t i = 0; i < 10; ++i) neighbours[i] = {1.0, i};
  const ErrorCovariance covariance(table, seen.observation.features(), seen.gain, neighbours);

  const RowMatrix near_rows = table.rows.topRows(10);
  const RowMatrix left = near_rows - near_rows.leftCols(2).lazyProduct(seen.gain.slopes);
  const Gaussian prior{
      std::vector(6, 0.0), {table.covariance.data(), table.covariance.data() + 36}, {}};
  const Gaussian posterior = test::posterior(
      prior, std::vector{0.0, 0.0, kHole, kHole, kHole, kHole}, std::vector(6, 0.3));
  const RowMatrix expected = (64.0 * as_eigen(ConstMatrix{posterior.covariance.data(), 6, 6}) +
                              10.0 * with_moments(left).covariance) /
                             73.0;
  CHECK(covariance.matrix().isApprox(expected, 1e-9));

  const RowMatrix loadings = 0.05 * (random_rows(2, 6).array() - 3.0);
  const ErrorCorrelation correlation(covariance, loadings);
  const RowMatrix matrix = correlation.matrix();
  const RowArray weights = random_rows(1, 6).array() - 5.0;
  const auto own = [&](Index j) { return (1.0 - loadings.col(j).squaredNorm()) / expected(j, j); };
  double variance = 0.0;
  for (Index a = 0; a < 6; ++a) {
    for (Index b = 0; b < 6; ++b) {
      const double entry =
          std::sqrt(own(a) * own(b)) * expected(a, b) + loadings.col(a).dot(loadings.col(b));
      CHECK(near(matrix(a, b), entry));
      variance += weights[a] * weights[b] * entry;
    }
  }
  CHECK(near(correlation.variance_of_sum(weights), variance));
}

void check_error_sum(std::size_t n_neighbours) {
  const ImputedTable table = with_moments(random_rows(80, 21));
  const Seen seen(table, RowArray::Zero(5), 0.3);
  const Indices observed = seen.observation.features();
  std::vector<Neighbour> neighbours(n_neighbours);
  for (std::size_t i = 0; i < n_neighbours; ++i) neighbours[i] = {1.0, 2 * i};
  RowArray weights = RowArray::Ones(21);
  weights.head(7).setZero();

  const CentredTable centred(table);
  CentredObservation given;
  given.assign(seen.observation, table.mean);
  Scratch scratch;
  Posterior posterior;
  RowArray variances;
  RowArray from_noise;
  posterior.solve(centred, given, scratch, variances, from_noise, {});
  CHECK(near(
      mean_error_correlation(centred, observed, posterior, variances, neighbours, weights, scratch),
      ErrorCovariance(table, observed, seen.gain, neighbours).mean_correlation(weights), 1e-5));
}

// The CRPS is ∫ (F(x) − [x ≥ z])² dx.
void check_shape_scores() {
  const Shape shape(std::vector{0.5, 0.4, 0.1, 0.3, 0.7, 2.0});
  const std::array<double, Shape::kScored> z{-30.0, -4.0, -1.0, -0.25, 0.0, 0.5, 2.0, 9.0};
  std::array<double, Shape::kScored> log_densities{};
  std::array<double, Shape::kScored> crps{};
  shape.score(z, log_densities.data(), crps.data());
  constexpr double kStep = 1.0 / 512.0;
  for (std::size_t i = 0; i < z.size(); ++i) {
    double integral = 0.0;
    for (int step = -40 * 512; step < 40 * 512; ++step) {
      const double x = (step + 0.5) * kStep;
      integral += kStep * std::pow(shape.cdf(x) - (x >= z[i] ? 1.0 : 0.0), 2);
    }
    CHECK(near(crps[i], integral, 1e-6) && near(log_densities[i], shape.log_density(z[i])));
  }
}

/// A row's prediction is the same to the bit in any batch, on any threads, and from a fit that was
/// told its count.
void check_same_predictions(std::size_t n_cols, double holes, std::size_t n_rows = 150) {
  const RowMatrix rows = random_rows(n_rows, n_cols, holes);
  const ColumnSummary summary = summarize_columns(view_of(rows), {});
  const std::vector lower(n_cols, -20.0);
  const std::vector upper(n_cols, 30.0);
  const std::vector noise(n_cols, 0.2);
  const Table table{view_of(rows), summary, lower, upper};
  const Model model(table, learn(table, {}, 0, {}), {});
  const RowMatrix queries = random_rows(70, n_cols, 0.6);
  RowMatrix mean = queries;
  RowMatrix scale = queries;
  model.predict(view_of(queries), noise, writable_view_of(mean), writable_view_of(scale),
                {.threads = 3});
  CHECK(mean.allFinite() && scale.allFinite());

  Predictor predictor(model);
  RowMatrix one(2, queries.cols());
  const Matrix results = writable_view_of(one);
  for (Index i = queries.rows() - 1; i >= 0; --i) {
    const auto row = view_of(queries).row(static_cast<std::size_t>(i));
    predictor.predict(row, noise, results.row(0), results.row(1));
    CHECK(one.row(0) == mean.row(i) && one.row(1) == scale.row(i));
    if (i % 35 != 0) continue;
    const auto count = static_cast<double>((!queries.row(i).array().isNaN()).count());
    const Model partial(table, learn(table, {}, 0, {.threads = 2}, {count, count}), {});
    Predictor(partial).predict(row, noise, results.row(0), results.row(1));
    CHECK(one.row(0) == mean.row(i) && one.row(1) == scale.row(i));
  }
}

void check_given() {
  CHECK(near(reconcile({5.0, 1.0}, {5.1, 0.8}, {}).mean, 5.1, 1e-5));
  for (const double pull : {1.0, 1.5, 3.0, 1e200})
    CHECK(std::abs(reconcile({0.0, 1.0}, {pull, 0.1}, {}).mean) < 1.14);
  CHECK(near(reconcile({0.0, 1.0}, {1e200, 0.1}, {}).std, 1.0));
  CHECK(reconcile({1.0, 0.05}, {1.03, 0.05}, {{1.0, 2.0}, {1.0, 9.0}}).mean == 1.0);
}

void check_levels() {
  RowMatrix rows(20, 4);
  for (Index i = 0; i < 20; ++i)
    rows.row(i) << 2.0 + static_cast<double>(i % 2), 2.0 + static_cast<double>(i % 2),
        static_cast<double>(i % 4), 0.0;
  const std::vector lower{1.0, 0.0, 0.0, 0.0};
  const std::vector upper{4.0, 100.0, 9.0, 1.0};
  const std::vector<std::vector<double>> declared{{}, {}, {0.0, 1.0, 2.0, 3.0, 7.5}, {0.0, 1.0}};
  const std::vector<Levels> found = possible_levels(view_of(rows), {}, lower, upper);
  CHECK(found[0].values == std::vector{1.0, 2.0, 3.0, 4.0});
  CHECK(found[0].counts == std::vector{0.5, 10.0, 10.0, 0.5});
  CHECK(found[1].values == std::vector{2.0, 3.0} && found[2].empty() && found[3].empty());

  const ColumnSummary summary = summarize_columns(view_of(rows), {});
  const Table table{view_of(rows), summary, lower, upper, declared};
  const Model model(table, learn(table, {}, 0, {}), {});
  CHECK(model.levels()[2].counts == std::vector{5.0, 5.0, 5.0, 5.0, 0.5});
  RowMatrix query(1, 4);
  query << kHole, kHole, 7.5, kHole;
  RowMatrix mean(1, 4);
  RowMatrix scale(1, 4);
  model.predict(view_of(query), std::vector(4, 0.05), writable_view_of(mean),
                writable_view_of(scale), {});
  CHECK(mean(0, 2) == 7.5 && near(mean(0, 3), 0.5 / 20.5));
}

}  // namespace

int main() {
  check_fences();
  check_keying();
  check_trend();
  check_overlap();
  check_twins();
  check_twin_chance();
  check_joint();
  check_error_sum(0);
  check_error_sum(33);
  check_shape_scores();
  check_same_predictions(9, 0.0);
  check_same_predictions(37, 0.2);
  check_same_predictions(4, 0.1, 1200);  // long, so that many queries share a tile
  check_given();
  check_levels();
}
