#include "adaptive/predictors/mixture.hpp"

#include <algorithm>
#include <vector>

#include "support/draws.hpp"
#include "support/parallel.hpp"

namespace skillinfer::adaptive {
namespace {

// The parts of several rough partitions, pooled, predict better than those of one polished one.
constexpr Index kPartitions = 2;
constexpr int kKMeansSteps = 2;
constexpr Index kRowsPerPart = 15;
constexpr Index kLeastParts = 3;
constexpr Index kMostParts = 48;
// Far above rounding error, so that the order of the columns cannot decide between equal distances.
constexpr double kTieBreak = 1e-9;
constexpr double kLeastVariance = 1e-6;

struct Partition {
  RowMatrix centres;  // a row for each part
  Eigen::ArrayXd sizes;
  std::vector<Index> part_of_row;
};

/// Lloyd's algorithm from random rows. `columns` is the transpose of `rows`.
Partition k_means(const RowMatrix& rows, const RowMatrix& columns, Index parts, std::uint64_t seed,
                  const Execution& execution) {
  std::vector<std::int64_t> order(view_of(rows).rows);
  draw_permutation({seed, 0}, order);
  Partition partition{RowMatrix(parts, rows.cols()), Eigen::ArrayXd(parts),
                      std::vector<Index>(order.size())};
  auto& [centres, sizes, part_of_row] = partition;
  for (Index c = 0; c < parts; ++c) centres.row(c) = rows.row(order.begin()[c]);
  RowMatrix products;
  for (int step = 0; step < kKMeansSteps; ++step) {
    poll(execution);
    multiply_transposed(view_of(columns), view_of(RowMatrix(centres.transpose())), products);
    // ‖x − c‖² / 2 = ‖c‖² / 2 − x·c + a constant
    RowArray offsets(parts);
    for (Index c = 0; c < parts; ++c) {
      offsets[c] = 0.5 * centres.row(c).squaredNorm() + kTieBreak * static_cast<double>(c);
    }
    RowMatrix sums = RowMatrix::Zero(parts, rows.cols());
    sizes.setZero();
    for (Index i = 0; i < rows.rows(); ++i) {
      Index& part = part_of_row.begin()[i];
      (offsets - products.row(i).array()).minCoeff(&part);
      sums.row(part) += rows.row(i);
      ++sizes[part];
    }
    for (Index c = 0; c < parts; ++c) {
      if (sizes[c] > 0.0) centres.row(c) = sums.row(c) / sizes[c];
    }
  }
  return partition;
}

}  // namespace

Mixture::Mixture(const RowMatrix& rows, const Execution& execution) {
  if (rows.size() == 0) return;
  const Index parts =
      std::min(rows.rows(), std::clamp(rows.rows() / kRowsPerPart, kLeastParts, kMostParts));
  centres_.resize(rows.cols(), parts * kPartitions);
  log_sizes_.resize(centres_.cols());
  covariance_.setZero(rows.cols(), rows.cols());
  const RowMatrix columns = rows.transpose();
  RowMatrix residuals(rows.rows(), rows.cols());
  RowMatrix scatter;
  for (Index number = 0; number < kPartitions; ++number) {
    const Partition partition =
        k_means(rows, columns, parts, static_cast<std::uint64_t>(number), execution);
    const Index first = number * parts;
    centres_.middleCols(first, parts) = partition.centres.transpose();
    log_sizes_.segment(first, parts) = partition.sizes.max(1e-300).log().transpose();
    for (Index i = 0; i < rows.rows(); ++i) {
      residuals.row(i) = rows.row(i) - partition.centres.row(partition.part_of_row.begin()[i]);
    }
    multiply_transposed(view_of(residuals), view_of(residuals), scatter);
    covariance_ += scatter / static_cast<double>(rows.rows() * kPartitions);
  }
  // With n rows and p features, the correlations shrink by p / (n + p).
  const Eigen::VectorXd variances = covariance_.diagonal().array() + kLeastVariance;
  covariance_ *= static_cast<double>(rows.rows()) / static_cast<double>(rows.rows() + rows.cols());
  covariance_.diagonal() = variances;
}

// The parts share a gain, so the mean of their posteriors is the posterior around their mean
// centre.
void Mixture::predict(const Observation& observation, Cholesky& cholesky, RowArray& mean,
                      const Execution& execution) const {
  const Indices observed = observation.features();
  const RowArray& values = observation.values;
  cholesky.factor(view_of(covariance_), observed,
                  {observation.noise.data(), view_of(covariance_).cols}, execution);
  constexpr auto kWidth = static_cast<Index>(kPanel);
  AlignedVector<double> buffer(cholesky.padded_size() * kPanel);
  Eigen::Map<Eigen::Array<double, Eigen::Dynamic, kWidth, Eigen::RowMajor>> gaps(
      buffer.data(), values.size(), kWidth);
  RowArray weights = log_sizes_;  // logarithms, until all are known
  for (Index first = 0; first < weights.size(); first += kWidth) {
    const Index width = std::min(kWidth, weights.size() - first);
    std::fill(buffer.begin(), buffer.end(), 0.0);
    for (Index k = 0; k < values.size(); ++k) {
      gaps.row(k).head(width) =
          values[k] - centres_.row(observed.begin()[k]).segment(first, width).array();
    }
    cholesky.solve_panel(buffer.data());
    for (Index k = 0; k < values.size(); ++k) {
      weights.segment(first, width) -= 0.5 * gaps.row(k).head(width).square();
    }
  }
  weights = (weights - weights.maxCoeff()).max(-100.0).exp();
  weights /= weights.sum();

  mean.resize(centres_.rows());
  for (Index j = 0; j < mean.size(); ++j) mean[j] = (centres_.row(j).array() * weights).sum();
  RowArray alpha = RowArray::Zero(static_cast<Index>(cholesky.padded_size()));
  for (Index k = 0; k < values.size(); ++k) alpha[k] = values[k] - mean[observed.begin()[k]];
  cholesky.solve(alpha.data());
  cholesky.solve_transposed(alpha.data());
  for (Index k = 0; k < values.size(); ++k) {
    mean += alpha[k] * covariance_.row(observed.begin()[k]).array();
  }
}

}  // namespace skillinfer::adaptive
