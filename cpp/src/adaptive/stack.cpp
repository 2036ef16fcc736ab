#include "adaptive/stack.hpp"

#include <algorithm>

namespace skillinfer::adaptive {
namespace {

using Gram = Eigen::Matrix<double, kBasePredictors, kBasePredictors>;

constexpr int kReweightings = 4;
// 0 would minimise the mean of the entities' RMSE, and 1 the mean absolute error. A discrete cell
// takes 0, since absolute error would pull a probability toward the likelier level.
constexpr double kCellShare = 0.9;
// As a share of the mean squared error: keeps an exact prediction from taking all the weight.
constexpr double kErrorFloor = 0.01;
// What a trial counts for in the weights of the other noise level.
constexpr double kLeastRelevance = 0.05;
// Weights learnt from this many rows are trusted as much as the Gaussian posterior alone.
constexpr double kRowsForHalfTrust = 25.0;

/// From 0 at the low noise level to 1 at the high one.
double noise_level(double noise) {
  return std::clamp((noise - kLowNoise) / (kHighNoise - kLowNoise), 0.0, 1.0);
}

Weights toward_posterior(const Weights& weights, double trust) {
  return trust * weights + (1.0 - trust) * Weights::Unit(kPosterior);
}

/// Minimises wᵀ A w − 2 bᵀ w on the simplex, by moving weight between pairs of predictors.
void descend_on_simplex(const Gram& a, const Weights& b, Weights& w) {
  for (int sweep = 0; sweep < 30; ++sweep) {
    for (Index i = 0; i < w.size(); ++i) {
      for (Index j = 0; j < i; ++j) {
        const double slope = (a.row(j) - a.row(i)).dot(w) - b[j] + b[i];
        const double step = std::clamp(slope / (a(i, i) + a(j, j) - 2.0 * a(i, j)), -w[i], w[j]);
        w[i] += step;
        w[j] -= step;
      }
    }
  }
}

Weights errors_of(const TrialCell& cell) {
  return Weights(cell.base.means.data()).array() - cell.truth;
}

double mean_squared_error(const Trial& trial, const Weights& weights) {
  double sum = 0.0;
  for (const TrialCell& cell : trial.cells) sum += std::pow(weights.dot(errors_of(cell)), 2);
  return sum / static_cast<double>(trial.cells.size());
}

// Least squares, with each cell reweighted by 1 / √(a mix of its own squared error and its entity's
// mean one), and a pull toward equal weights that is worth one trial.
Weights fit_weights(std::span<const Trial> trials, double at_level) {
  const Weights equal = Weights::Constant(1.0 / kBasePredictors);
  const auto count = static_cast<double>(trials.size());
  Weights weights = equal;
  std::vector<double> squares(trials.size());
  for (int round = 0; round < kReweightings && !trials.empty(); ++round) {
    double floor = 1e-18;
    for (std::size_t t = 0; t < trials.size(); ++t) {
      squares[t] = mean_squared_error(trials[t], weights);
      floor += kErrorFloor * squares[t] / count;
    }
    Gram sum = Gram::Zero();
    for (std::size_t t = 0; t < trials.size(); ++t) {
      const double mismatch = std::abs(noise_level(trials[t].cells.front().base.noise) - at_level);
      const double relevance = std::max(std::pow(1.0 - mismatch, 2), kLeastRelevance) /
                               static_cast<double>(trials[t].cells.size());
      for (const TrialCell& cell : trials[t].cells) {
        const Weights errors = errors_of(cell);
        const double share = cell.is_discrete ? 0.0 : kCellShare;
        const double size = std::sqrt(share * std::pow(weights.dot(errors), 2) +
                                      (1.0 - share) * squares[t] + floor);
        const Weights scaled = errors * (relevance / size);
        sum += scaled.lazyProduct(errors.transpose());
      }
    }
    const double pull = std::max(weights.dot(sum * weights) / count, 1e-9 * sum.trace()) + 1e-18;
    descend_on_simplex(sum + pull * Gram::Identity(), pull * equal, weights);
  }
  return weights;
}

}  // namespace

// The trials say nothing of noise beyond the high level, where the Gaussian posterior takes over.
double Stack::mean(const BasePredictions& base) const {
  const Weights weights = low_noise + noise_level(base.noise) * (high_noise - low_noise);
  const double trust = kHighNoise / std::max(base.noise, kHighNoise);
  return toward_posterior(weights, trust).dot(Weights(base.means.data()));
}

Stack fit_stack(const Anchor& anchor) {
  const double evidence = std::pow(anchor.n_rows / kRowsForHalfTrust, 2);
  const double trust = evidence / (evidence + 1.0);
  return {toward_posterior(fit_weights(anchor.trials, 0.0), trust),
          toward_posterior(fit_weights(anchor.trials, 1.0), trust)};
}

}  // namespace skillinfer::adaptive
