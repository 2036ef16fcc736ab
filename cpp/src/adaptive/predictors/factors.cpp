#include "adaptive/predictors/factors.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "support/parallel.hpp"
#include "support/random.hpp"

namespace skillinfer::adaptive {
namespace {

// Axes that these steps do not tell apart have about the same eigenvalue, and so the same share.
constexpr int kSubspaceSteps = 20;
constexpr double kLeastSignal = 0.05;
// Of the mean variance, added to a column's before dividing by it, so that one rare value in a
// column does not make an axis.
constexpr double kVarianceMargin = 0.1;
// The mean of d counts as this many rows in each feature's own, and then for a further share: a
// question that few rows solve has little noise among them, and much more for a stronger entity.
constexpr double kRowsOfPooledNoise = 8.0;
constexpr double kPooledShare = 0.15;
// Of the mean variance. It bounds the condition of M where the table has no noise.
constexpr double kLeastSpecific = 1e-5;
// The shift's standard deviation, as a share of √d, for a feature with the mean d.
constexpr double kShiftShare = 0.07;
constexpr Index kResidualRowsAtOnce = 32;

/// Z Zᵀ for the standardised rows, and a little more on the diagonal, so that it has full rank.
RowMatrix gram_of_rows(const ImputedTable& table, const RowArray& variances,
                       const Execution& execution) {
  const ConstMatrix rows = view_of(table.rows);
  const RowArray weights = (variances + (kVarianceMargin * variances.mean() + 1e-12)).rsqrt();
  const auto read = [&](std::size_t column, std::span<double> out) {
    const auto j = static_cast<Index>(column);
    for (std::size_t i = 0; i < out.size(); ++i)
      out[i] = (rows(i, column) - table.mean[j]) * weights[j];
  };
  const std::vector<double> cells = gram_matrix(rows.cols, rows.rows, read, execution);
  RowMatrix gram = as_eigen(ConstMatrix{cells.data(), rows.rows, rows.rows});
  gram.diagonal().array() += 1e-9 * gram.diagonal().mean() + 1e-12;
  return gram;
}

/// The leading eigenvectors as rows, by orthogonal iteration. `values` gets their eigenvalues.
RowMatrix leading_axes(const RowMatrix& gram, Index count, Eigen::ArrayXd& values,
                       const Execution& execution) {
  RowMatrix axes(count, gram.rows());
  Random random{};
  std::generate_n(axes.data(), axes.size(), [&] { return random.normal(); });
  values.resize(count);
  for (int step = 0; step < kSubspaceSteps && count > 0; ++step) {
    poll(execution);
    const RowMatrix columns = axes.transpose();
    multiply_transposed(view_of(columns), view_of(gram), axes);
    for (Index a = 0; a < count; ++a) {
      for (Index b = 0; b < a; ++b) axes.row(a) -= axes.row(a).dot(axes.row(b)) * axes.row(b);
      values[a] = axes.row(a).norm();
      axes.row(a) /= values[a];
    }
  }
  return axes;
}

/// 1 − b / λ for the axes that stand out. b is Marchenko and Pastur's upper edge, for noise with
/// the mean of all other eigenvalues, so it rises as axes are dropped. With holes, that noise lies
/// in the real cells alone, and only the features that two rows share average it out.
Eigen::ArrayXd signal_shares(const Eigen::ArrayXd& values, const RowMatrix& gram, double n_features,
                             double real_share) {
  const auto n = static_cast<double>(gram.rows());
  const double real = std::max(real_share, 1e-6);
  const double spread = std::pow(1.0 + std::sqrt(n / n_features) / real, 2) / real;
  for (Index kept = values.size(); kept > 0; --kept) {
    const double others = std::max(n - 1.0 - static_cast<double>(kept), 1.0);
    const double noise = std::max(gram.trace() - values.head(kept).sum(), 0.0) / others;
    Eigen::ArrayXd shares = 1.0 - noise * spread / values.head(kept);
    if ((shares > kLeastSignal).all()) return shares;
  }
  return {};
}

/// Each feature's mean squared residual over its real cells, drawn toward that of all features.
RowArray fit_specific(const Factors& factors, const ImputedTable& table,
                      std::span<const std::uint8_t> is_real, const Execution& execution) {
  const Index size = table.rows.cols();
  RowArray squares = RowArray::Zero(size);
  RowArray counts = RowArray::Zero(size);
  std::vector<Index> rows;
  for (Index first = 0; first < table.rows.rows(); first += kResidualRowsAtOnce) {
    poll(execution);
    rows.resize(static_cast<std::size_t>(std::min(kResidualRowsAtOnce, table.rows.rows() - first)));
    std::iota(rows.begin(), rows.end(), first);
    const RowMatrix residuals = factors.residuals(table, rows);
    for (const Index i : rows) {
      for (Index j = 0; j < size; ++j) {
        const double real = is_real.empty() ? 1.0 : is_real.begin()[i * size + j];
        squares[j] += real * residuals(i - first, j) * residuals(i - first, j);
        counts[j] += real;
      }
    }
  }
  const RowArray freedom = (counts - static_cast<double>(factors.n_axes() + 1)).max(0.0);
  const double pooled = squares.sum() / std::max(freedom.sum(), 1.0);
  const RowArray own = (squares + kRowsOfPooledNoise * pooled) / (freedom + kRowsOfPooledNoise);
  return own + kPooledShare * (pooled - own);
}

}  // namespace

Factors::Factors(const ImputedTable& table, std::span<const std::uint8_t> is_real,
                 const Execution& execution) {
  const Index size = table.rows.cols();
  const auto n = static_cast<double>(table.rows.rows());
  RowArray variances = RowArray::Zero(size);
  for (Index i = 0; i < table.rows.rows(); ++i)
    variances += (table.rows.row(i).array() - table.mean).square() / n;

  const RowMatrix gram = gram_of_rows(table, variances, execution);
  Eigen::ArrayXd values;
  const RowMatrix axes =
      leading_axes(gram, std::min(kMostAxes, (gram.rows() - 1) / 2), values, execution);
  const double real = is_real.empty() ? 1.0
                                      : static_cast<double>(std::ranges::count(is_real, 1)) /
                                            static_cast<double>(is_real.size());
  const Eigen::ArrayXd signal = signal_shares(values, gram, static_cast<double>(size), real);
  const Index kept = signal.size();

  // A last column of zeros leaves room for the shift.
  RowMatrix weights = RowMatrix::Zero(gram.rows(), kept + 1);
  scores.resize(gram.rows(), kept);
  for (Index a = 0; a < kept; ++a) {
    const Eigen::VectorXd centred = axes.row(a).transpose().array() - axes.row(a).mean();
    weights.col(a) = centred * std::sqrt(signal[a] / n);
    scores.col(a) = centred * std::sqrt(n / signal[a]);
  }
  multiply_transposed(view_of(weights), view_of(table.rows), loadings);
  specific =
      fit_specific(*this, table, is_real, execution) + (kLeastSpecific * variances.mean() + 1e-12);
  loadings.row(kept) = specific * (kShiftShare / std::sqrt(specific.mean()));
}

RowMatrix Factors::residuals(const ImputedTable& table, std::span<const Index> rows) const {
  const RowMatrix chosen = scores(rows, kAll).transpose();
  RowMatrix result;
  multiply_transposed(view_of(chosen),
                      {loadings.data(), view_of(chosen).rows, view_of(loadings).cols}, result);
  for (Index i = 0; i < result.rows(); ++i)
    result.row(i) = table.rows.row(rows.begin()[i]) - table.mean.matrix() - result.row(i);
  return result;
}

void FactorPosterior::resize(const Factors& factors) {
  const Index rank = factors.loadings.rows();
  const Index size = factors.loadings.cols();
  if (rank != normal_.rows()) sum_ = GramSum(static_cast<std::size_t>(rank));
  for (RowArray* array : {&whitening_, &gaps_, &specific_}) array->resize(size);
  design_.resize(size, rank);
  shared_.resize(rank, size);
  normal_.setZero(rank, rank);
}

// The sum and the Cholesky factor take their memory on first use.
void FactorPosterior::reserve(const Factors& factors) {
  resize(factors);
  std::ranges::fill(sum_.row(), 0.0);
  sum_.add({});
  sum_.move_into({normal_.data(), static_cast<std::size_t>(normal_.size())}, {});
  set_prior(PerFactor::Ones(normal_.rows()), {});
}

void FactorPosterior::solve(const Factors& factors, const Observation& observation,
                            const Execution& execution) {
  resize(factors);
  factors_ = &factors;
  n_observed_ = observation.size();
  for (Index k = 0; k < n_observed_; ++k) {
    const Index j = observation.features().begin()[k];
    whitening_[k] = 1.0 / std::sqrt(factors.specific[j] + observation.noise_variances()[k]);
    design_.row(k) = whitening_[k] * factors.loadings.col(j).transpose();
    std::copy_n(&design_(k, 0), design_.cols(), sum_.row().begin());
    sum_.add(execution);
  }
  sum_.move_into({normal_.data(), static_cast<std::size_t>(normal_.size())}, execution);
  set_prior(PerFactor::Ones(normal_.rows()), execution);
}

void FactorPosterior::set_prior(const PerFactor& variances, const Execution& execution) {
  precision_ = normal_;
  precision_.diagonal().array() += variances.inverse();
  cholesky_.factor_leading(view_of(precision_), view_of(precision_).rows, {}, execution);
}

PerFactor FactorPosterior::divide(const PerFactor& vector) const {
  PerFactor padded = PerFactor::Zero(kFactorRoom);
  padded.head(vector.size()) = vector;
  cholesky_.solve(padded.data());
  cholesky_.solve_transposed(padded.data());
  return padded.head(vector.size());
}

PerFactor FactorPosterior::evidence_against(const RowArray& mean, const Observation& observation) {
  auto gaps = gaps_.head(n_observed_);
  gaps = (observation.values() - mean(observation.features())) * whitening();
  PerFactor evidence(design_.cols());
  evidence.matrix().noalias() =
      design_.topRows(n_observed_).transpose() * gaps.matrix().transpose();
  return evidence;
}

void FactorPosterior::slopes_of(const RowArray& weights, Eigen::Ref<RowArray> g) const {
  PerFactor loading(design_.cols());
  loading.matrix().noalias() = factors_->loadings * weights.matrix().transpose();
  const PerFactor latent = divide(loading);
  g.matrix().transpose().noalias() = design_.topRows(n_observed_) * latent.matrix();
  g *= whitening();
}

void FactorPosterior::correct(const Observation& observation, RowArray& mean) {
  const PerFactor latent = divide(evidence_against(mean, observation));
  mean.matrix().noalias() += latent.matrix().transpose() * factors_->loadings;
}

double FactorPosterior::predict(const RowArray& prior_mean, const Observation& observation,
                                RowArray& mean, RowArray& variance, RowArray& propagated_noise) {
  const PerFactor evidence = evidence_against(prior_mean, observation);
  const PerFactor latent = divide(evidence);
  mean = prior_mean;
  mean.matrix().noalias() += latent.matrix().transpose() * factors_->loadings;
  factors_->map_loadings(shared_, [&](double* panel) {  // L⁻¹ F
    cholesky_.solve_panel(panel);
    return panel;
  });
  specific_ = factors_->specific;

  double mean_kept = 0.0;
  for (Index k = 0; k < n_observed_; ++k) {
    const Index j = observation.features().begin()[k];
    // An observed feature keeps this share of what the others say of it.
    const double kept = observation.noise_variances()[k] * whitening_[k] * whitening_[k];
    mean[j] = std::lerp(observation.values()[k], mean[j], kept);
    shared_.col(j) *= kept;
    specific_[j] *= kept;
    mean_kept += kept / static_cast<double>(n_observed_);
  }
  variance.setZero(mean.size());
  for (Index a = 0; a < shared_.rows(); ++a) variance += shared_.row(a).array().square();
  propagated_noise = variance * mean_kept;
  variance = (variance + specific_).max(1e-12);
  return std::max(gaps_.head(n_observed_).square().sum() - (evidence * latent).sum(), 0.0);
}

}  // namespace skillinfer::adaptive
