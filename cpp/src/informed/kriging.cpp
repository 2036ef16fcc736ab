#include "informed/kriging.hpp"

#include <array>
#include <numeric>

#include "support/constants.hpp"
#include "support/parallel.hpp"

namespace skillinfer::informed {
namespace {

using adaptive::ImputedTable;
using adaptive::Observation;
using adaptive::TrainingSet;

constexpr double kSparseShare = 0.2;
constexpr double kLabelShare = 0.5;
constexpr double kTogetherShare = 0.6;
constexpr double kResidualClip = 1.5;
constexpr double kLevelVariance = 0.3;
constexpr double kLikenessVariance = 1.3;
constexpr double kResidualNoise = 0.3;
constexpr std::size_t kRowsPerFeature = 24;
// Enough for a median.
constexpr Index kErrorRows = 100;

std::vector<std::int32_t> real_features(const TrainingSet& training, Index row) {
  std::vector<std::int32_t> features;
  for (std::int32_t j = 0; j < training.scale.size(); ++j) {
    if (training.is_real(row, j)) features.push_back(j);
  }
  return features;
}

struct LeftOut {
  RowArray residuals;  // in standard deviations
  RowArray precisions;
};

/// Each of these cells of a row, as the others predict it.
LeftOut leave_each_out(const ImputedTable& table, const RowMatrix& covariance, Index row,
                       Indices features, Cholesky& cholesky, const Execution& execution) {
  const Index count = std::ssize(features);
  if (count == 0) return {};
  cholesky.factor(view_of(covariance), features, {}, execution);
  const auto whole = as_eigen(cholesky.invert(execution));
  const auto precision = whole.topLeftCorner(count, count);
  const Eigen::VectorXd centred = table.rows(row, features).array() - table.mean(features);
  const RowArray precisions = precision.diagonal().transpose().array().max(1e-12);
  return {(precision * centred).transpose().array() * precisions.rsqrt(), precisions};
}

/// The median standard deviation of each feature, given the rest of a row.
RowArray usual_errors(const TrainingSet& training, const Execution& execution) {
  const ImputedTable& table = training.warped();
  const Index step = table.rows.rows() / kErrorRows + 1;
  const Index size = table.rows.cols();
  Eigen::MatrixXd variances((table.rows.rows() + step - 1) / step, size);
  Cholesky cholesky;
  adaptive::Gain gain;
  for (Index i = 0; i < variances.rows(); ++i) {
    poll(execution);
    const std::vector<std::int32_t> features = real_features(training, i * step);
    RowArray row = table.covariance.diagonal().transpose();
    if (!features.empty()) {
      gain.solve(table.covariance, features, RowArray::Zero(size), cholesky, execution);
      row -= (gain.slopes.array() * gain.observed_rows.array()).colwise().sum();
      const RowArray given =
          leave_each_out(table, table.covariance, i * step, features, cholesky, execution)
              .precisions.inverse();
      for (Index k = 0; k < given.size(); ++k) row[features.begin()[k]] = given[k];
    }
    variances.row(i) = row;
  }
  RowArray errors(size);
  for (Index j = 0; j < size; ++j) {
    double* column = variances.col(j).data();
    double* middle = column + variances.rows() / 2;
    std::nth_element(column, middle, column + variances.rows());
    errors[j] = std::sqrt(std::clamp(*middle, 0.0, std::max(table.covariance(j, j), 0.0)));
  }
  return errors;
}

RowMatrix seen_together(const TrainingSet& training, const Execution& execution) {
  RowMatrix counts = RowMatrix::Zero(training.scale.size(), training.scale.size());
  for (Index i = 0; i < training.plain.rows.rows(); ++i) {
    poll(execution);
    const std::vector<std::int32_t> features = real_features(training, i);
    for (const Index a : features) {
      for (const Index b : features) ++counts(a, b);
    }
  }
  const Eigen::VectorXd inverses = counts.diagonal().array().max(1.0).inverse();
  return inverses.asDiagonal() * counts.cwiseAbs2() * inverses.asDiagonal();
}

Observation warped(const Observation& observation, const adaptive::Logit& logit) {
  RowArray row = RowArray::Constant(observation.noise.size(), kNaN);
  RowArray noise = observation.noise;
  for (Index k = 0; k < observation.size(); ++k) {
    const Index j = observation.features().begin()[k];
    row[j] = logit.warp(j, observation.values()[k]);
    noise[j] *= logit.warp_slope(j, observation.values()[k]);
  }
  Observation result;
  result.assign(row, noise);
  return result;
}

struct Posterior {
  Posterior(const ImputedTable& table, const Observation& observation, Cholesky& cholesky,
            const Execution& execution) {
    adaptive::Gain gain;
    RowArray from_noise;
    gain.solve(table.covariance, observation.features(), observation.noise, cholesky, execution);
    gaussian_posterior(table, observation, gain, mean, variance, from_noise);
  }

  RowArray unwarped(const adaptive::Scale& scale, Indices wanted) {
    if (scale.logit().any_warped()) scale.logit().unwarp(mean, variance);
    mean = scale.clip(mean);
    return mean(wanted);
  }

  RowArray mean;
  RowArray variance;
};

}  // namespace

bool is_sparse(const adaptive::Scale& scale, double share_of_holes) {
  return !scale.is_wide() && share_of_holes >= kSparseShare;
}

FeatureLikeness FeatureLikeness::weighed(const FloatMatrix& labels,
                                         std::span<const double> weights) {
  FeatureLikeness likeness{.by_cells_present = weights[weights.size() - 2] > 0.0};
  if (weights.back() > 0.0)
    likeness.by_label = kLabelShare * weights.back() * labels.cast<double>();
  return likeness;
}

Kriging::Kriging(const TrainingSet& training, const FeatureLikeness& likeness,
                 const Execution& execution)
    : training_(training), revised_{training.warped().mean, training.warped().covariance, {}} {
  const ImputedTable& table = training.warped();
  if (likeness.by_label.size() > 0 || likeness.by_cells_present) {
    RowMatrix alike = RowMatrix::Zero(table.rows.cols(), table.rows.cols());
    if (likeness.by_label.size() > 0) alike = likeness.by_label;
    if (likeness.by_cells_present) {
      const RowMatrix together = kTogetherShare * seen_together(training, execution);
      const auto order = likeness.cells_order;
      alike += order.empty() ? together : RowMatrix(together(order, order));
    }
    const Eigen::VectorXd errors = usual_errors(training, execution).transpose();
    revised_.covariance += errors.asDiagonal() * alike * errors.asDiagonal();
  }

  residuals_.setZero(table.rows.rows(), table.rows.cols());
  constexpr std::size_t kRowsPerTask = 16;
  const std::size_t n_rows = view_of(table.rows).rows;
  run_tasks((n_rows + kRowsPerTask - 1) / kRowsPerTask, execution, [&]() -> Task {
    return [&, cholesky = Cholesky()](std::size_t task, const Execution& inner) mutable {
      for (std::size_t row = task * kRowsPerTask; row < std::min(n_rows, (task + 1) * kRowsPerTask);
           ++row) {
        const auto i = static_cast<Index>(row);
        const std::vector<std::int32_t> features = real_features(training, i);
        const RowArray own =
            leave_each_out(table, revised_.covariance, i, features, cholesky, inner).residuals;
        for (Index k = 0; k < own.size(); ++k)
          residuals_(i, features.begin()[k]) =
              static_cast<float>(std::clamp(own[k], -kResidualClip, kResidualClip));
      }
    };
  });

  level_weights_ = (table.covariance.diagonal().transpose().array() + 1e-6).rsqrt();
  levels_ = (table.rows * level_weights_.matrix().transpose()).array() -
            (table.mean * level_weights_).sum();
  const double spread = std::sqrt(levels_.array().square().mean()) + 1e-12;
  level_weights_ /= spread;
  levels_ /= spread;
}

RowMatrix Kriging::kernel_of(const Relatives& relatives, const RowArray& query) const {
  RowArray levels(relatives.size() + 1);
  levels << levels_(relatives.rows).transpose().array(),
      (level_weights_ * (query - revised_.mean)).sum();
  RowMatrix kernel = kLevelVariance + kLikenessVariance * relatives.similarities.array();
  for (Index a = 0; a < levels.size(); ++a) {
    kernel.row(a).array() *= (-0.5 * (levels - levels[a]).square()).exp();
    kernel(a, a) += kResidualNoise;
  }
  return kernel;
}

void Kriging::predict(const Relatives& relatives, const Observation& observation, Indices wanted,
                      Cholesky& cholesky, KrigingPrediction& result,
                      const Execution& execution) const {
  const Observation logits = warped(observation, training_.scale.logit());
  Posterior plain(training_.warped(), logits, cholesky, execution);
  Posterior revised(revised_, logits, cholesky, execution);
  const RowMatrix kernel = kernel_of(relatives, revised.mean);
  const Index query = relatives.size();
  std::vector<std::int32_t> order(relatives.rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return kernel(query, a) > kernel(query, b); });

  result.open_share.setOnes(std::ssize(wanted));
  result.weights.setZero(query);
  std::vector<std::int32_t> having;
  for (Index w = 0; w < std::ssize(wanted); ++w) {
    const Index j = wanted.begin()[w];
    having.clear();
    for (auto a = order.begin(); a != order.end() && having.size() < kRowsPerFeature; ++a) {
      if (training_.is_real(relatives.rows.begin()[*a], j)) having.push_back(*a);
    }
    if (having.empty()) continue;
    cholesky.factor(view_of(kernel), having, {}, execution);
    std::array<double, round_up(kRowsPerFeature, kBlock)> weights{};
    for (std::size_t h = 0; h < having.size(); ++h) weights[h] = kernel(query, having[h]);
    cholesky.solve(weights.data());
    result.open_share[w] -= as_eigen(weights).square().sum() / kernel(query, query);
    cholesky.solve_transposed(weights.data());
    double residual = 0.0;
    for (std::size_t h = 0; h < having.size(); ++h) {
      residual += weights[h] * residuals_(relatives.rows.begin()[having[h]], j);
      result.weights[having[h]] += weights[h] / static_cast<double>(wanted.size());
    }
    revised.mean[j] += std::sqrt(revised.variance[j]) * residual;
  }
  result.mean = revised.unwarped(training_.scale, wanted);
  result.unrevised = plain.unwarped(training_.scale, wanted);
}

}  // namespace skillinfer::informed
