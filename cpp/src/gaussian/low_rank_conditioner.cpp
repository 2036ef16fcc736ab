#include "gaussian/low_rank_conditioner.hpp"

#include <algorithm>
#include <numeric>

#include "gaussian/conditioner.hpp"
#include "gaussian/potter.hpp"
#include "gaussian/residual.hpp"
#include "linalg/corner.hpp"
#include "linalg/gram.hpp"
#include "support/parallel.hpp"

namespace skillinfer {
namespace {

/// Dividing by an error under this share of the feature's variance would cost too many digits.
constexpr double kLeastDivisibleError = 1e-4;

}  // namespace

void LowRankConditioner::factor(std::span<const double> mean, LowRankView covariance,
                                Indices observed, std::span<const double> noise,
                                const Execution& execution) {
  mean_ = mean;
  covariance_ = covariance;
  observed_ = observed;
  noise_ = noise;
  execution_ = &execution;
  used_.clear();
  gains_.clear();
  pivots_.clear();
  panel_.assign(round_up(rank(), kBlock) * kPanel, 0.0);
  if (2 * observed.size() <= rank() || rank() == 0) {
    factor_few();
  } else {
    factor_many();
  }
  kept_.assign(mean.size(), 1.0);
  for (const std::size_t j : used_) {
    if (error(j) > 0.0) kept_[j] = noise[j] * noise[j] / error(j);
  }
}

// Gram and Schmidt's method gives B a row at a time.
void LowRankConditioner::factor_few() {
  route_ = Route::kFew;
  Eigen::VectorXd gain;
  for (const std::int32_t feature : observed_) {
    if (used_.size() % 64 == 63) poll(*execution_);
    const auto j = static_cast<std::size_t>(feature);
    const auto f = factor_row(covariance_.factor, j);
    const ConstMatrix earlier{gains_.data(), used_.size(), rank()};
    const double variance = covariance_.variance(j);
    double pivot = variance + noise_[j] * noise_[j];
    gain = f;
    for (std::size_t k = 0; k < earlier.rows; ++k) {
      const double share = factor_row(earlier, k).dot(f);
      gain -= share * factor_row(earlier, k);
      pivot -= share * share;
    }
    if (!(pivot > pivot_floor(variance))) continue;
    gain /= std::sqrt(pivot);
    gains_.insert(gains_.end(), gain.begin(), gain.end());
    pivots_.push_back(pivot);
    used_.push_back(j);
  }
  product_.assign({gains_.data(), used_.size(), rank()});
}

void LowRankConditioner::factor_many() {
  route_ = Route::kMany;
  const auto size = static_cast<Index>(rank());
  GramSum sum(rank());
  for (const std::int32_t feature : observed_) {
    const auto j = static_cast<std::size_t>(feature);
    const double variance = covariance_.variance(j);
    if (!(variance > 0.0)) continue;
    if (error(j) < kLeastDivisibleError * variance) {
      factor_exact();
      return;
    }
    Eigen::Map<Eigen::VectorXd>(sum.row().data(), size) =
        factor_row(covariance_.factor, j) * (1.0 / std::sqrt(error(j)));
    sum.add(*execution_);
    used_.push_back(j);
  }
  RowMatrix system = RowMatrix::Identity(size, size);
  sum.move_into({system.data(), rank() * rank()}, *execution_);
  cholesky_.factor_leading(view_of(system), rank(), {}, *execution_);
}

void LowRankConditioner::factor_exact() {
  route_ = Route::kExact;
  used_.clear();
  gains_.clear();
  pivots_.clear();
  const auto size = static_cast<Index>(rank());
  RowMatrix root = RowMatrix::Identity(size, size);
  std::vector<double> gain(rank());
  std::vector<double> scratch(rank());
  for (const std::int32_t feature : observed_) {
    poll(*execution_);
    const auto j = static_cast<std::size_t>(feature);
    const double pivot = potter_update(writable_view_of(root), covariance_.factor.row(j), error(j),
                                       pivot_floor(covariance_.variance(j)), gain, scratch);
    if (pivot == 0.0) continue;
    gains_.insert(gains_.end(), gain.begin(), gain.end());
    pivots_.push_back(pivot);
    used_.push_back(j);
  }
  product_.assign(view_of(root));
}

Eigen::VectorXd LowRankConditioner::latent_mean(std::span<const double> row) const {
  const auto size = static_cast<Index>(rank());
  Eigen::VectorXd padded = Eigen::VectorXd::Zero(static_cast<Index>(round_up(rank(), kBlock)));
  auto latent = padded.head(size);
  const ConstMatrix gains{gains_.data(), pivots_.size(), rank()};
  for (std::size_t k = 0; k < used_.size(); ++k) {
    const auto f = factor_row(covariance_.factor, used_[k]);
    const double deviation = residual(row, mean_, static_cast<std::int32_t>(used_[k]));
    if (route_ == Route::kMany) {
      latent += (deviation / error(used_[k])) * f;
    } else {
      latent += ((deviation - f.dot(latent)) / std::sqrt(pivots_[k])) * factor_row(gains, k);
    }
  }
  if (route_ == Route::kMany) {
    cholesky_.solve(padded.data());
    cholesky_.solve_transposed(padded.data());
  }
  return latent;
}

double LowRankConditioner::mean(std::size_t feature, std::span<const double> row,
                                const Eigen::VectorXd& latent) const {
  const double shared = mean_[feature] + factor_row(covariance_.factor, feature).dot(latent);
  const double kept = kept_[feature];
  return kept == 1.0 ? shared : kept * shared + (1.0 - kept) * row[feature];
}

std::span<const double> LowRankConditioner::transform() {
  poll(*execution_);
  if (route_ == Route::kMany) {
    cholesky_.solve_panel(panel_.data());
    return panel_;
  }
  result_.resize(product_.padded_rows() * kPanel);
  product_.multiply(panel_.data(), result_.data());
  return result_;
}

void LowRankConditioner::variances(Indices targets, double* variance) {
  for (std::size_t first = 0; first < targets.size(); first += kPanel) {
    const Indices features = panel_of(targets, first);
    gather_factor(covariance_.factor, features, panel_.data());
    const auto panel = transform();
    using PanelRow = Eigen::Array<double, kPanel, 1>;
    PanelRow squares = PanelRow::Zero();
    for (std::size_t k = 0; k < panel.size(); k += kPanel)
      squares += Eigen::Map<const PanelRow>(&panel[k]).square();
    for (std::size_t c = 0; c < features.size(); ++c) {
      const auto j = static_cast<std::size_t>(features[c]);
      double shared = squares[static_cast<Index>(c)];
      if (route_ == Route::kFew)
        shared = std::max(factor_row(covariance_.factor, j).squaredNorm() - shared, 0.0);
      variance[j] = kept_[j] * (covariance_.diagonal[j] + kept_[j] * shared);
    }
  }
}

double LowRankConditioner::combined_variance(std::span<const double> weights) {
  Eigen::VectorXd loading = Eigen::VectorXd::Zero(static_cast<Index>(rank()));
  double specific = 0.0;
  for (std::size_t j = 0; j < weights.size(); ++j) {
    if (weights[j] == 0.0) continue;
    loading += (weights[j] * kept_[j]) * factor_row(covariance_.factor, j);
    specific += weights[j] * weights[j] * kept_[j] * covariance_.diagonal[j];
  }
  std::ranges::fill(panel_, 0.0);
  for (std::size_t k = 0; k < rank(); ++k) panel_[k * kPanel] = loading[static_cast<Index>(k)];
  const double squares = as_eigen(transform()).square().sum();
  return specific +
         (route_ == Route::kFew ? std::max(loading.squaredNorm() - squares, 0.0) : squares);
}

LowRank LowRankConditioner::joint() {
  const std::size_t size = mean_.size();
  const ConstMatrix prior = covariance_.factor;
  LowRank posterior{{covariance_.diagonal.begin(), covariance_.diagonal.end()},
                    {prior.data, prior.data + size * rank()}};
  if (used_.empty()) return posterior;
  if (route_ == Route::kFew && rank() > 0) factor_exact();  // B gives no root of S
  const Matrix factor{posterior.factor.data(), size, rank()};
  std::vector<std::int32_t> all(size);
  std::iota(all.begin(), all.end(), 0);
  for (std::size_t first = 0; first < size; first += kPanel) {
    gather_factor(prior, panel_of(all, first), panel_.data());
    const auto panel = transform();
    for (std::size_t j = first; j < std::min(size, first + kPanel); ++j) {
      posterior.diagonal[j] *= kept_[j];
      for (std::size_t k = 0; k < rank(); ++k)
        factor(j, k) = kept_[j] * panel[k * kPanel + j - first];
    }
  }
  return posterior;
}

}  // namespace skillinfer
