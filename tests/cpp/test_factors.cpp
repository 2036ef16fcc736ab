// Adaptive's parts for a wide table, against the dense formulas in their headers.
#include <Eigen/Dense>
#include <numeric>

#include "adaptive/joint.hpp"
#include "adaptive/predictors/dual_ridge.hpp"
#include "adaptive/scale.hpp"
#include "check.hpp"

using namespace skillinfer;
using namespace skillinfer::adaptive;
using test::kHole;
using test::near;

namespace {

constexpr Index kRows = 30;
constexpr Index kFeatures = 120;
constexpr Index kSeen = 9;

RowMatrix product(const RowMatrix& left, const RowMatrix& right) { return left.lazyProduct(right); }

/// Three factors, and noise with the variance 0.25.
ImputedTable planted_table(double strength = 1.0) {
  std::mt19937_64 engine(kFeatures);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::normal_distribution<double> normal;
  const auto draw = [&](Index rows, Index cols) -> RowMatrix {
    return RowMatrix::NullaryExpr(rows, cols, [&] { return normal(engine); });
  };
  const RowMatrix scores = strength * draw(kRows, 3);
  RowMatrix rows = product(scores, draw(3, kFeatures));
  rows += 0.5 * draw(kRows, kFeatures);
  return {rows.colwise().mean(), {}, rows};
}

/// Of the first features, and one of them exactly.
Observation first_features() {
  RowArray row = RowArray::Constant(kFeatures, kHole);
  row.head(kSeen) = RowArray::LinSpaced(kSeen, -1.0, 2.0);
  Observation observation;
  observation.assign(row, RowArray::LinSpaced(kFeatures, 0.0, 6.0));
  return observation;
}

/// Fᵀ V F + diag(d)
RowMatrix covariance_of(const Factors& factors, const Eigen::ArrayXd& variances) {
  RowMatrix covariance =
      product(factors.loadings.transpose(), variances.matrix().asDiagonal() * factors.loadings);
  covariance.diagonal() += factors.specific.matrix().transpose();
  return covariance;
}

skillinfer::Gaussian conditioned(const RowArray& mean, const RowMatrix& covariance,
                                 const Observation& observation) {
  skillinfer::Gaussian prior;
  prior.mean.assign(mean.begin(), mean.end());
  prior.covariance.assign(covariance.data(), covariance.data() + covariance.size());
  std::vector<double> row(kFeatures, kHole);
  std::copy_n(observation.values().begin(), kSeen, row.begin());
  return test::posterior(prior, row, {observation.noise.data(), row.size()});
}

void check_factors() {
  const ImputedTable table = planted_table();
  const Factors factors(table, {}, {});
  CHECK(factors.n_axes() == 3);
  CHECK(near(factors.specific.mean(), 0.25, 0.03));
  std::vector<Index> every(kRows);
  std::iota(every.begin(), every.end(), 0);
  const RowMatrix residuals = factors.residuals(table, every);
  CHECK(product(factors.scores.transpose(), residuals).cwiseAbs().maxCoeff() < 1e-4);
  CHECK(Factors(planted_table(0.0), {}, {}).n_axes() <= 1);
}

void check_posterior() {
  const ImputedTable table = planted_table();
  const Factors factors(table, {}, {});
  const Observation observation = first_features();
  const Eigen::ArrayXd variances = Eigen::ArrayXd::LinSpaced(4, 0.5, 9.0);
  FactorPosterior posterior;
  posterior.solve(factors, observation, {});
  posterior.set_prior(variances, {});
  RowArray mean;
  RowArray variance;
  RowArray from_noise;
  const double distance = posterior.predict(table.mean, observation, mean, variance, from_noise);

  const RowMatrix prior = covariance_of(factors, variances);
  const skillinfer::Gaussian expected = conditioned(table.mean, prior, observation);
  const RowMatrix joint = as_eigen(ConstMatrix{expected.covariance.data(), kFeatures, kFeatures});
  RowMatrix found = product(posterior.shared().transpose(), posterior.shared());
  found.diagonal() += posterior.specific().matrix().transpose();
  CHECK((mean - as_eigen(expected.mean)).abs().maxCoeff() < 1e-9);
  CHECK((variance - joint.diagonal().transpose().array()).abs().maxCoeff() < 1e-9);
  CHECK((found - joint).cwiseAbs().maxCoeff() < 1e-9);

  Eigen::Matrix<double, kSeen, kSeen> block = prior.topLeftCorner(kSeen, kSeen);
  block.diagonal() += observation.noise_variances().matrix().transpose();
  const Eigen::Matrix<double, kSeen, 1> gaps =
      (observation.values() - table.mean.head(kSeen)).transpose();
  CHECK(near(distance, gaps.dot(block.llt().solve(gaps))));

  const RowArray weights = RowArray::LinSpaced(kFeatures, -1.0, 2.0);
  RowArray slopes(kSeen);
  posterior.slopes_of(weights, slopes);
  RowMatrix shared = prior;
  shared.diagonal() -= factors.specific.matrix().transpose();
  const Eigen::Matrix<double, kSeen, 1> with_level =
      product(shared.topRows(kSeen), weights.matrix().transpose());
  CHECK(near(gaps.dot(slopes.matrix()), with_level.dot(block.llt().solve(gaps))));
  const ErrorCovariance errors(posterior.shared(), posterior.specific());
  CHECK(near(errors.variance_of_sum(weights),
             (product(weights.matrix(), joint).array() * weights).sum()));
}

void check_dual_ridge() {
  const ImputedTable table = planted_table();
  const Factors factors(table, {}, {});
  const Observation observation = first_features();
  FactorPosterior posterior;
  posterior.solve(factors, observation, {});
  const std::vector<Neighbour> neighbours{{0.1, 7}, {0.2, 2}, {0.3, 19}, {0.4, 0}, {0.5, 11}};
  const Eigen::ArrayXd weights = Eigen::ArrayXd::LinSpaced(5, 4.0, 1.0);
  const Eigen::ArrayXd variances = Eigen::Array4d(1.0, 0.0, 0.5, 3.0);
  constexpr double kPenalty = 3.0;
  DualRidge ridge;
  ridge.assign(table, factors, neighbours, observation, posterior.whitening(), {});
  RowArray mean;
  ridge.predict(weights, kPenalty, variances, mean, {});

  const Eigen::VectorXd shares = weights / weights.sum();
  RowMatrix rows = table.rows(std::vector<Index>{7, 2, 19, 0, 11}, kAll);
  const RowArray gaps = rows.row(2).head(kSeen).array() - observation.values();
  const RowArray errors = factors.specific.head(kSeen) + observation.noise_variances();
  CHECK(near(ridge.distances()[2], (gaps.square() / errors).mean()));
  const RowArray centre = product(shares.transpose(), rows);
  rows.rowwise() -= centre.matrix();
  const RowMatrix prior = covariance_of(factors, variances) +
                          product(rows.transpose(), shares.asDiagonal() * rows) / kPenalty;
  const skillinfer::Gaussian expected = conditioned(centre, prior, observation);
  CHECK((mean - as_eigen(expected.mean)).tail(kFeatures - kSeen).abs().maxCoeff() < 1e-9);
}

void check_local_spreads() {
  const ImputedTable table = planted_table();
  const Factors factors(table, {}, {});
  const std::vector<Index> rows{7, 2, 19};
  RowArray variance;
  RowArray unexplained;
  LocalSpreads().measure(table, factors, std::vector<Neighbour>{{0.1, 7}, {0.2, 2}, {0.3, 19}},
                         variance, unexplained);
  const RowMatrix weights = Eigen::RowVector3d(42.0, 35.0, 30.0) / 107.0;
  const RowMatrix near = table.rows(rows, kAll);
  const RowArray spread = product(weights, near.cwiseAbs2()) - product(weights, near).cwiseAbs2();
  const RowArray left = product(weights, factors.residuals(table, rows).cwiseAbs2());
  CHECK((variance - spread).abs().maxCoeff() < 1e-9);
  CHECK((unexplained - left).abs().maxCoeff() < 1e-9);
}

void check_clipping() {
  RowMatrix rows(3, 4);
  rows << 0.0, 0.0, 0.0, 0.0, 0.4, 0.4, 0.4, 0.4, 1.0, 1.0, 1.0, 1.0;
  const ColumnSummary summary = summarize_columns(view_of(rows), {});
  const std::vector lower(4, 0.0);
  const std::vector upper(4, 1.0);
  const Scale scale({view_of(rows), summary, lower, upper, {}, true}, {});
  RowArray values(4);
  RowArray expected(4);
  values << 1.3, 0.95, 0.5, 0.2;
  expected << 1.0, 1.0, 0.625, 0.325;
  RowArray beyond = values + 2.0;
  scale.clip_keeping_sum(values);
  scale.clip_keeping_sum(beyond);
  CHECK((values - expected).abs().maxCoeff() < 1e-12);
  CHECK((beyond == 1.0).all());
}

}  // namespace

int main() {
  check_factors();
  check_posterior();
  check_dual_ridge();
  check_local_spreads();
  check_clipping();
}
