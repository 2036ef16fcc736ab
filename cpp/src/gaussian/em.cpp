#include "gaussian/em.hpp"

#include <algorithm>

#include "gaussian/expectation.hpp"
#include "linalg/mirror.hpp"

namespace skillinfer {
namespace {

/// The largest change of a standardised mean or covariance that counts as converged.
constexpr double kTolerance = 1e-5;

/// The pooled correlation over all pairs of cells that share a row: Σ zᵢ zⱼ / Σ (zᵢ² + zⱼ²) / 2.
double pooled_correlation(const Standardised& table, std::vector<double>& counts) {
  double products = 0.0;
  double squares = 0.0;
  std::vector<double> row(table.cols());
  for (std::size_t i = 0; i < table.rows(); ++i) {
    table.read(i, row);
    double count = 0.0;
    double sum = 0.0;
    double sum_of_squares = 0.0;
    for (std::size_t j = 0; j < row.size(); ++j) {
      if (std::isnan(row[j])) continue;
      ++counts[j];
      ++count;
      sum += row[j];
      sum_of_squares += row[j] * row[j];
    }
    products += sum * sum - sum_of_squares;
    squares += (count - 1.0) * sum_of_squares;
  }
  return squares > 0.0 ? products / squares : 0.0;
}

struct Estimate {
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;  // its upper triangle, until it is mirrored
};

}  // namespace

EmPrior choose_em_prior(const Standardised& table, double shrinkage, std::vector<double>& counts) {
  const double correlation = std::clamp(pooled_correlation(table, counts), 0.0, 0.9);
  const auto rows = static_cast<double>(table.rows());
  const auto cols = static_cast<double>(table.cols());
  double present = 0.0;
  for (const double count : counts) present += count / (rows * cols);
  // More features with more holes leave more pairs unseen, and need a stronger prior. As the holes
  // vanish, the prior's weight meets the shrinkage that the complete table would get.
  shrinkage = std::min(shrinkage, 0.99);
  const double for_holes = 4.0 + cols * (1.0 - present) / 10.0;
  const double for_noise = rows * shrinkage / (1.0 - shrinkage) * present * present;
  return {std::max(for_holes, for_noise), correlation};
}

// Plain EM crawls when most cells are missing, so each step starts from Nesterov's extrapolation.
// The momentum is dropped when a step opposes it, or when it leaves the positive definite cone.
Gaussian fit_em(const Standardised& table, std::size_t max_iterations, const Execution& execution) {
  const auto size = static_cast<Index>(table.cols());
  std::vector<double> counts(table.cols(), 0.0);
  const EmPrior prior = choose_em_prior(table, fit_ledoit_wolf(table, execution).shrinkage, counts);
  Eigen::MatrixXd target = Eigen::MatrixXd::Constant(size, size, prior.correlation);
  target.diagonal().setOnes();
  Expectation expectation(table, execution);
  const auto rows = static_cast<double>(expectation.rows());

  const double weight = 1.0 / (rows + prior.rows);

  Gaussian fitted;
  fitted.shrinkage = prior.rows / (rows + prior.rows);
  fitted.converged = false;
  Estimate current{Eigen::VectorXd::Zero(size), target};
  Estimate start = current;
  Estimate next = current;
  Moments moments;
  double run = 0.0;  // steps since the momentum was last dropped
  while (!fitted.converged && fitted.iterations < max_iterations) {
    ++fitted.iterations;
    mirror_upper(start.covariance);
    if (!expectation.compute(start.mean, start.covariance, moments)) {
      start = current;
      run = 0.0;
      continue;
    }
    next.mean = moments.first / rows;
    double change = (next.mean - start.mean).cwiseAbs().maxCoeff();
    double agreement = 0.0;
    for (Index j = 0; j < size; ++j) {
      auto column = next.covariance.col(j).head(j + 1).array();
      column = (moments.second.col(j).head(j + 1).array() -
                moments.first.head(j + 1).array() * next.mean[j] + prior.rows * prior.correlation) *
               weight;
      column[j] += (1.0 - prior.correlation) * fitted.shrinkage;
      const auto step = column - start.covariance.col(j).head(j + 1).array();
      const auto products = step * (column - current.covariance.col(j).head(j + 1).array());
      change = std::max(change, step.abs().maxCoeff());
      agreement += 2.0 * products.sum() - products.coeff(j);
    }
    fitted.converged = change < kTolerance;
    run = agreement > 0.0 ? run + 1.0 : 0.0;
    const double momentum = std::max(run - 1.0, 0.0) / (run + 2.0);
    start.mean = next.mean + momentum * (next.mean - current.mean);
    for (Index j = 0; j < size; ++j) {
      const auto column = next.covariance.col(j).head(j + 1);
      start.covariance.col(j).head(j + 1) =
          column + momentum * (column - current.covariance.col(j).head(j + 1));
    }
    std::swap(current, next);
  }

  mirror_upper(current.covariance);
  fitted.mean.assign(current.mean.begin(), current.mean.end());
  fitted.covariance.assign(current.covariance.data(), current.covariance.data() + size * size);
  for (const double count : counts) fitted.inflation.push_back(em_inflation(count));
  return fitted;
}

}  // namespace skillinfer
