#include "assessment/clusters.hpp"

#include <algorithm>
#include <numeric>

#include "support/parallel.hpp"
#include "support/random.hpp"

namespace skillinfer::assessment {
namespace {

constexpr Index kComponents = 12;
constexpr Index kFeaturesPerCluster = 8;
constexpr Index kMostClusters = 16;
constexpr int kPowerSteps = 4;
constexpr int kLloydSteps = 10;
/// As shares of a feature's range. The first keeps a question that one row solves from dominating.
constexpr double kLeastSpread = 0.1;
constexpr double kWeightOfMean = 1.5;

void orthonormalise(Eigen::MatrixXd& basis) {
  for (Index c = 0; c < basis.cols(); ++c) {
    const double before = basis.col(c).norm();
    for (Index b = 0; b < c; ++b) basis.col(c) -= basis.col(b).dot(basis.col(c)) * basis.col(b);
    const double after = basis.col(c).norm();
    basis.col(c) *= after > 1e-8 * before ? 1.0 / after : 0.0;
  }
}

/// Features × (components + 1), by subspace iteration; the last column is the mean.
RowMatrix embed(const RowMatrix& cells, const Eigen::VectorXd& least, const Eigen::VectorXd& range,
                const Execution& execution) {
  const auto rows = static_cast<double>(cells.cols());
  const Eigen::VectorXd mean = cells.rowwise().mean();
  Eigen::VectorXd scale(cells.rows());
  for (Index j = 0; j < cells.rows(); ++j) {
    const double spread = std::sqrt((cells.row(j).array() - mean[j]).square().mean());
    scale[j] = 1.0 / (std::max(spread, kLeastSpread * range[j]) * std::sqrt(rows));
  }
  Random random{0};
  Eigen::MatrixXd basis(cells.cols(), kComponents);
  for (double& entry : basis.reshaped()) entry = random.normal();
  Eigen::MatrixXd loadings;
  for (int step = 0; step <= kPowerSteps; ++step) {
    poll(execution);
    if (step > 0) basis = cells.transpose() * (scale.asDiagonal() * loadings);
    basis.rowwise() -= basis.colwise().mean().eval();  // which centres the features too
    orthonormalise(basis);
    loadings = scale.asDiagonal() * (cells * basis);
  }
  RowMatrix points(cells.rows(), kComponents + 1);
  points << loadings, kWeightOfMean * (mean - least).cwiseQuotient(range);
  return points;
}

std::vector<Index> partition(const RowMatrix& points, Index count, std::uint64_t key,
                             const Execution& execution) {
  Random random{key};
  const auto size = static_cast<std::size_t>(points.rows());
  RowMatrix centres(count, points.cols());
  for (Index c = 0; c < count; ++c)
    centres.row(c) = points.row(static_cast<Index>(random.below(size)));
  std::vector<Index> nearest(size);
  for (int step = 0; step < kLloydSteps; ++step) {
    poll(execution);
    RowMatrix sums = centres;  // the old centre counts as a member, so that none is ever empty
    Eigen::VectorXd members = Eigen::VectorXd::Ones(count);
    for (Index j = 0; j < points.rows(); ++j) {
      Index& best = nearest[static_cast<std::size_t>(j)];
      (centres.rowwise() - points.row(j)).rowwise().squaredNorm().minCoeff(&best);
      sums.row(best) += points.row(j);
      ++members[best];
    }
    centres = members.cwiseInverse().asDiagonal() * sums;
  }
  return nearest;
}

}  // namespace

Clusters find_clusters(const RowMatrix& cells, const Eigen::VectorXd& least,
                       const Eigen::VectorXd& range, const Execution& execution) {
  const RowMatrix points = embed(cells, least, range, execution);
  const Index each = std::clamp<Index>(cells.rows() / kFeaturesPerCluster, 1, kMostClusters);
  Clusters clusters;
  clusters.of_feature.resize(static_cast<std::size_t>(cells.rows()));
  for (std::size_t p = 0; p < Clusters::kPartitions; ++p) {
    const std::vector<Index> nearest = partition(points, each, p + 1, execution);
    for (std::size_t j = 0; j < nearest.size(); ++j)
      clusters.of_feature[j][p] = clusters.count + nearest[j];
    clusters.count += each;
  }
  clusters.order.resize(clusters.of_feature.size());
  std::iota(clusters.order.begin(), clusters.order.end(), Index{0});
  const auto key = [&](Index j) {
    return std::pair(clusters.of_feature[static_cast<std::size_t>(j)][0], points(j, kComponents));
  };
  std::stable_sort(clusters.order.begin(), clusters.order.end(),
                   [&](Index a, Index b) { return key(a) < key(b); });
  return clusters;
}

}  // namespace skillinfer::assessment
