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

/// The trials' cells, side by side.
struct CellErrors {
  explicit CellErrors(std::span<const Trial> trials) {
    for (const Trial& trial : trials) starts.push_back(starts.back() + std::ssize(trial.cells));
    errors.resize(starts.back(), kBasePredictors);
    own_shares.resize(starts.back());
    Index place = 0;
    for (const Trial& trial : trials) {
      for (const TrialCell& cell : trial.cells) {
        errors.row(place) = Weights(cell.base.means.data()).array() - cell.truth;
        own_shares[place++] = cell.is_discrete ? 0.0 : kCellShare;
      }
    }
  }

  /// The part of a column that belongs to one trial.
  template <class Column>
  [[nodiscard]] auto of_trial(Column& column, std::size_t t) const {
    return column.segment(starts[t], starts[t + 1] - starts[t]);
  }

  std::vector<Index> starts{0};
  Eigen::Matrix<double, Eigen::Dynamic, kBasePredictors> errors;
  Eigen::ArrayXd own_shares;
};

// Least squares, with each cell reweighted by 1 / √(a mix of its own squared error and its entity's
// mean one), and a pull toward equal weights that is worth one trial.
Weights fit_weights(std::span<const Trial> trials, const CellErrors& cells, double at_level) {
  const Weights equal = Weights::Constant(1.0 / kBasePredictors);
  const auto count = static_cast<double>(trials.size());
  Weights weights = equal;
  Eigen::ArrayXd squares(cells.errors.rows());
  Eigen::VectorXd scaled(squares.size());
  std::vector<double> means(trials.size());
  for (int round = 0; round < kReweightings && !trials.empty(); ++round) {
    squares = cells.errors.lazyProduct(weights).array().square();
    double floor = 1e-18;
    for (std::size_t t = 0; t < trials.size(); ++t) {
      means[t] = cells.of_trial(squares, t).mean();
      floor += kErrorFloor * means[t] / count;
    }
    Eigen::ArrayXd& cell_weights = squares;
    for (std::size_t t = 0; t < trials.size(); ++t) {
      const double mismatch = std::abs(noise_level(trials[t].cells.front().base.noise) - at_level);
      const double relevance = std::max(std::pow(1.0 - mismatch, 2), kLeastRelevance) /
                               static_cast<double>(trials[t].cells.size());
      const auto share = cells.of_trial(cells.own_shares, t);
      cells.of_trial(cell_weights, t) =
          relevance /
          (share * cells.of_trial(squares, t) + (1.0 - share) * means[t] + floor).sqrt();
    }
    Gram sum;
    for (Index a = 0; a < sum.rows(); ++a) {
      scaled = cell_weights * cells.errors.col(a).array();
      for (Index b = 0; b <= a; ++b) sum(a, b) = sum(b, a) = scaled.dot(cells.errors.col(b));
    }
    const double pull = std::max(weights.dot(sum * weights) / count, 1e-9 * sum.trace()) + 1e-18;
    descend_on_simplex(sum + pull * Gram::Identity(), pull * equal, weights);
  }
  return weights;
}

}  // namespace

double trust_in_trials(double noise) { return kHighNoise / std::max(noise, kHighNoise); }

Weights Stack::weights(double noise) const {
  return toward_posterior(low_noise + noise_level(noise) * (high_noise - low_noise),
                          trust_in_trials(noise));
}

Stack fit_stack(const Anchor& anchor) {
  const double evidence = std::pow(anchor.n_rows / kRowsForHalfTrust, 2);
  const double trust = evidence / (evidence + 1.0);
  const CellErrors cells(anchor.trials);
  return {toward_posterior(fit_weights(anchor.trials, cells, 0.0), trust),
          toward_posterior(fit_weights(anchor.trials, cells, 1.0), trust)};
}

}  // namespace skillinfer::adaptive
