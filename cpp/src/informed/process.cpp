#include "informed/process.hpp"

namespace skillinfer::informed {
namespace {

using adaptive::Observation;
using adaptive::TrainingSet;

constexpr double kNearVariance = 0.074;
constexpr double kAlikeAndNearVariance = 3.0;
constexpr double kSiblingVariance = 0.3;
constexpr double kAlikeVariance = 0.1;
constexpr double kLinearVariance = 0.05;
constexpr double kMeanVariance = 30.0;
constexpr double kRowNoise = 0.1;
constexpr double kFarRowNoise = 1.36;
// Against the relatives' covariance of the observed features: the trace of the table's, and of a
// ridge.
constexpr double kTableShare = 0.82;
constexpr double kRidgeShare = 1.09;
// Relatives that all agree still leave this share of a feature's variance open.
constexpr double kLeastVarianceShare = 1e-4;
constexpr double kSurpriseDegrees = 4.0;

/// The relatives come first, and the query last.
RowMatrix kernel_of(const RowMatrix& observed_values, const Relatives& relatives,
                    const Observation& observation, const RowArray& metric) {
  const Index count = observed_values.rows();
  RowMatrix gaps = RowMatrix::Zero(metric.size(), count + 1);
  for (Index k = 0; k < metric.size(); ++k) {
    gaps.row(k).head(count) = std::sqrt(metric[k]) * (observed_values.col(k).transpose().array() -
                                                      observation.values()[k]);
  }
  RowMatrix kernel;
  multiply_transposed(view_of(gaps), view_of(gaps), kernel);
  const RowArray from_query = kernel.diagonal().transpose();
  RowArray s(count + 1);
  for (Index a = 0; a <= count; ++a) {
    const auto similarities = relatives.similarities.row(a < count ? a : relatives.size());
    s << similarities.head(count).array(), similarities[relatives.size()];
    auto row = kernel.row(a).array();
    row = (row - 0.5 * (from_query + from_query[a])).exp() *
              (kNearVariance + s * (kAlikeAndNearVariance + kSiblingVariance * s.square())) +
          kAlikeVariance * s + kLinearVariance * row + kMeanVariance;
    row[a] += kRowNoise + kFarRowNoise * from_query[a];
  }
  return kernel;
}

Eigen::VectorXd solved(const Cholesky& cholesky, const Eigen::VectorXd& right) {
  Eigen::VectorXd padded = Eigen::VectorXd::Zero(static_cast<Index>(cholesky.padded_size()));
  padded.head(right.size()) = right;
  cholesky.solve(padded.data());
  cholesky.solve_transposed(padded.data());
  return padded.head(right.size());
}

/// Some features of the relatives.
struct Block {
  Block(const RowMatrix& table, std::span<const Index> rows, Indices features)
      : values(table(rows, features)) {}

  /// Centres the values Y, and fills in the rest.
  void prepare(const RowMatrix& precision) {
    mean = values.colwise().mean();
    values.array().rowwise() -= mean;
    multiply_transposed(view_of(precision), view_of(values), weighted);
    weighted /= static_cast<double>(values.rows());
    variances = (weighted.array() * values.array()).colwise().sum();
  }

  RowMatrix values;
  RowArray mean;
  RowMatrix weighted;  // K⁻¹ Y / m
  RowArray variances;  // the diagonal of Yᵀ K⁻¹ Y / m
};

/// (Yᵀ K⁻¹ Y / m + diag(ridge))⁻¹ misses, through a matrix of m × m.
Eigen::VectorXd solve_by_rows(const Block& seen, const RowMatrix& kernel, const RowArray& ridge,
                              const Eigen::VectorXd& misses, Cholesky& cholesky,
                              const Execution& execution) {
  const Index count = seen.values.rows();
  const RowMatrix scaled = (seen.values.array().rowwise() * ridge.rsqrt()).transpose();
  RowMatrix system;
  multiply_transposed(view_of(scaled), view_of(scaled), system);
  system += static_cast<double>(count) * kernel.topLeftCorner(count, count);
  cholesky.factor_leading(view_of(system), view_of(system).rows, {}, execution);
  const Eigen::VectorXd relative = misses.array() / ridge.transpose();
  const Eigen::VectorXd explained =
      seen.values.transpose() * solved(cholesky, seen.values * relative);
  return (misses - explained).array() / ridge.transpose();
}

}  // namespace

void run_process(const TrainingSet& training, const Relatives& relatives,
                 const Observation& observation, Indices wanted, Cholesky& cholesky,
                 ProcessPrediction& result, const Execution& execution) {
  const Index count = std::min(relatives.size(), kProcessRows);
  const auto rows = std::span(relatives.rows).first(static_cast<std::size_t>(count));
  const Indices observed = observation.features();
  Block seen(training.plain.rows, rows, observed);
  Block unseen(training.plain.rows, rows, wanted);
  const RowMatrix kernel =
      kernel_of(seen.values, relatives, observation, distance_weights(training, observation));
  cholesky.factor_leading(view_of(kernel), rows.size(), {}, execution);
  const Eigen::VectorXd with_query = kernel.row(count).head(count);
  Eigen::VectorXd& weights = result.weights = solved(cholesky, with_query);
  const double left = std::max(kernel(count, count) - weights.dot(with_query), kRowNoise);
  weights.array() += (1.0 - weights.sum()) / static_cast<double>(count);
  const RowMatrix precision = as_eigen(cholesky.invert(execution)).topLeftCorner(count, count);

  unseen.prepare(precision);
  result.mean = unseen.mean + (weights.transpose() * unseen.values).array();
  result.variance =
      left * (unseen.variances + kLeastVarianceShare * training.variances(wanted) + 1e-18);
  result.log_surprise = 0.0;
  if (observed.empty()) return;

  seen.prepare(precision);
  const Eigen::VectorXd misses =
      observation.values() - seen.mean - (weights.transpose() * seen.values).array();
  const double table_trace = training.variances(observed).sum() + 1e-12;
  const double trace = seen.variances.sum() + kLeastVarianceShare * table_trace;
  const auto n_observed = static_cast<double>(observed.size());
  RowArray ridge = kRidgeShare * trace / n_observed + observation.noise_variances() / left;
  Eigen::VectorXd pulls;
  if (training.scale.is_wide()) {
    ridge += kTableShare * trace / n_observed;
    pulls = solve_by_rows(seen, kernel, ridge, misses, cholesky, execution);
  } else {
    const RowMatrix& covariance = training.plain.covariance;
    const double share = kTableShare * trace / table_trace;
    RowMatrix system;
    multiply_transposed(view_of(seen.weighted), view_of(seen.values), system);
    system += share * covariance(observed, observed);
    system.diagonal() += ridge.matrix().transpose();
    cholesky.factor_leading(view_of(system), observed.size(), {}, execution);
    pulls = solved(cholesky, misses);
    RowArray carried = RowArray::Zero(covariance.cols());
    for (Index k = 0; k < pulls.size(); ++k)
      carried += pulls[k] * covariance.row(observed.begin()[k]).array();
    result.mean += share * carried(wanted);
  }
  const Eigen::VectorXd by_row = seen.weighted * pulls;
  result.mean += (by_row.transpose() * unseen.values).array();
  result.log_surprise =
      0.5 * std::log((kSurpriseDegrees + std::max(misses.dot(pulls), 0.0) / left) /
                     (kSurpriseDegrees + n_observed));
}

}  // namespace skillinfer::informed
