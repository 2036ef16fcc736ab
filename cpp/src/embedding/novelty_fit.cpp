// The novelty's two directions, and its limits: quantiles over the table's own rows.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "embedding/novelty.hpp"
#include "linalg/dense.hpp"
#include "linalg/row_lengths.hpp"
#include "support/constants.hpp"
#include "support/draws.hpp"
#include "support/parallel.hpp"

namespace skillinfer::embedding {
namespace {

/// The share of the table's own rows that fails each test.
constexpr Statistics kFalseAlarms{0.015, 0.015, 0.015, 0.015, 0.005, 0.005, 0.01};
constexpr Statistics kLeastLimits{1.0, 1.0, 1.0, 1.0, 1.1, 1.1, 1.5};
/// The anchor from which an entity's level is as good as known.
constexpr std::size_t kLevelIsKnown = 7;
constexpr std::size_t kNoveltyTrials = 1000;
constexpr std::size_t kMostTrialCells = 2'000'000;
constexpr int kComponentSteps = 16;

/// weights Σ
RowArray times_covariance(const RowArray& weights, GaussianView prior) {
  if (!prior.is_low_rank()) return weights.matrix() * as_eigen(prior.covariance);
  const auto factor = as_eigen(prior.low_rank.factor);
  const Eigen::RowVectorXd latent = weights.matrix() * factor;
  const RowArray shared = latent * factor.transpose();
  return weights * as_eigen(prior.low_rank.diagonal) + shared;
}

/// The feature whose correlations have the greatest sum of squares.
Index most_central(GaussianView prior, const RowArray& precisions, const Execution& execution) {
  const std::span weights(precisions.data(), prior.mean.size());
  std::vector<double> reach(weights.size());
  if (prior.is_low_rank()) reach = squared_row_lengths(prior.low_rank, weights, execution);
  for (std::size_t i = 0; i < reach.size(); ++i) {
    for (std::size_t j = 0; j < prior.covariance.cols && !prior.is_low_rank(); ++j)
      reach[i] += prior.covariance(i, j) * prior.covariance(i, j) * weights[j];
    reach[i] *= weights[i];
  }
  return std::max_element(reach.begin(), reach.end()) - reach.begin();
}

/// Each level has variance 1. They agree where higher is always better; elsewhere only the second
/// follows the table.
void fit_loadings(NoveltyModel& model, const Execution& execution) {
  const GaussianView prior = model.gaussian;
  const RowArray inverse_std = as_eigen(model.std).isNaN().select(0.0, 1.0 / as_eigen(model.std));
  const RowArray precisions = inverse_std.square();
  // Power iteration on the correlations, from a start that no balance of signs can cancel.
  RowArray component = RowArray::Zero(precisions.size());
  component[most_central(prior, precisions, execution)] = 1.0;
  for (int step = 0; step <= kComponentSteps; ++step) {
    poll(execution);
    component = times_covariance(component, prior) * precisions;
    if (const double largest = component.abs().maxCoeff(); largest > 0.0) component /= largest;
  }
  for (std::size_t d = 0; d < model.loadings.size(); ++d) {
    const RowArray& weights = d == 0 ? inverse_std : component;
    RowArray loadings = times_covariance(weights, prior);
    const double variance = (loadings * weights).sum();
    loadings /= variance > 0.0 ? std::sqrt(variance) : kInfinity;
    if (d == 1 && (loadings * inverse_std).sum() < 0.0) loadings = -loadings;
    model.loadings[d].assign(loadings.begin(), loadings.end());
  }
}

/// The features that the trials draw from, in the order of their labels. Among very many they are
/// a fixed draw, so that there can be enough trials.
std::vector<std::int64_t> trial_features(const Population& population) {
  std::vector<std::int64_t> order = population.label_order;
  if (order.size() <= kMostDenseFeatures) return order;
  std::erase_if(order, [&](auto j) { return !(population.summary.std.begin()[j] > 0.0); });
  std::vector<std::int64_t> places(order.size());
  draw_permutation({}, places);
  places.resize(std::min(places.size(), kMostTrialCells / kNoveltyTrials));
  std::sort(places.begin(), places.end());
  for (std::int64_t& place : places) place = order.begin()[place];
  return places.empty() ? population.label_order : places;
}

/// Evenly spaced rows of the table, each of which is to give a few random cells.
class NoveltyTrials {
 public:
  NoveltyTrials(const Population& population, const NoveltyModel& model)
      : model_(model), n_rows_(population.rows().rows), order_(trial_features(population)) {
    const ConstMatrix table = population.rows();
    for (const std::int64_t j : order_) features_.push_back(static_cast<std::size_t>(j));
    std::sort(features_.begin(), features_.end());
    for (std::int64_t& j : order_)
      j = std::ranges::lower_bound(features_, static_cast<std::size_t>(j)) - features_.begin();
    n_trials_ = std::clamp<std::size_t>(kMostTrialCells / features_.size(), 1, kNoveltyTrials);
    for (std::size_t t = 0; t < n_trials_; ++t) {
      for (const std::size_t j : features_) cells_.push_back(table(t * n_rows_ / n_trials_, j));
    }
    low_.assign(features_.size(), {kInfinity, kInfinity});
    high_.assign(features_.size(), {-kInfinity, -kInfinity});
    for (std::size_t i = 0; i < n_rows_; ++i) {
      for (std::size_t c = 0; c < features_.size(); ++c) {
        const double value = table(i, features_[c]);
        if (value < low_[c][1])
          low_[c] = {std::min(value, low_[c][0]), std::max(value, low_[c][0])};
        if (value > high_[c][1])
          high_[c] = {std::max(value, high_[c][0]), std::min(value, high_[c][0])};
      }
    }
  }

  /// The statistics that few of the rows exceed when each gives `count` cells.
  [[nodiscard]] Statistics limits(std::size_t count, const Execution& execution) const {
    const std::vector<double> given = reveal(count, execution);
    NoveltyJudge judge(model_);
    std::vector<Statistics> found;
    for (std::size_t t = 0; t < n_trials_; ++t) {
      if (t % 64 == 0) poll(execution);
      found.push_back(score(judge, std::span(given).subspan(t * order_.size(), order_.size())));
    }
    Statistics limits{};
    for (std::size_t test = 0; test < kNoveltyTests; ++test) {
      const double place = static_cast<double>(n_trials_) * (1.0 - kFalseAlarms[test]);
      const auto nth = found.begin() + static_cast<std::ptrdiff_t>(place);
      // NaN, which only overflow gives, counts as the greatest.
      std::nth_element(found.begin(), nth, found.end(), [test](const auto& a, const auto& b) {
        return std::fmin(a[test], kInfinity) < std::fmin(b[test], kInfinity);
      });
      limits[test] = std::max(kLeastLimits[test], (*nth)[test]);
    }
    return limits;
  }

 private:
  [[nodiscard]] std::vector<double> reveal(std::size_t count, const Execution& execution) const {
    const std::size_t width = features_.size();
    std::vector<std::int64_t> every(n_trials_);
    std::iota(every.begin(), every.end(), 0);
    const std::vector counts(n_trials_, static_cast<std::int64_t>(count));
    const std::vector silent(width, 0.0);
    std::vector<double> given(cells_.size());
    std::vector<double> hidden(cells_.size());
    draw_observations(
        {cells_.data(), n_trials_, width}, {{0, 0, count}, every, order_, counts, silent},
        {given.data(), n_trials_, width}, {hidden.data(), n_trials_, width}, execution);
    return given;
  }

  Statistics score(NoveltyJudge& judge, std::span<const double> given) const {
    std::vector<NoveltyJudge::Cell> cells;
    for (std::size_t c = 0; c < given.size(); ++c) {
      const std::size_t j = features_[c];
      const double value = given[c];
      if (std::isnan(value) || std::isnan(model_.std[j])) continue;
      // Without its own row, the range of a column ends at the next value.
      cells.push_back({j, model_.deviation(j, value), kLeastNoveltyNoise * model_.std[j],
                       value - high_[c][value < high_[c][0] ? 0 : 1],
                       low_[c][value > low_[c][0] ? 0 : 1] - value});
    }
    Statistics statistics = judge.statistics(cells);
    // Sherman and Morrison: leaving a row out of the covariance turns d² into d² / (1 − d² / n).
    double& misfit = statistics.back();
    const double leverage = misfit * misfit * (static_cast<double>(cells.size()) - 1.0) *
                            (1.0 - model_.gaussian.shrinkage) / static_cast<double>(n_rows_);
    misfit /= std::sqrt(std::max(1.0 - leverage, 0.2));
    return statistics;
  }

  const NoveltyModel& model_;
  std::size_t n_rows_;
  std::size_t n_trials_ = 0;
  std::vector<std::int64_t> order_;          // places in features_, in the order of their labels
  std::vector<std::size_t> features_;        // ascending
  std::vector<double> cells_;                // trials × features_
  std::vector<std::array<double, 2>> low_;   // each one's least value, and the next
  std::vector<std::array<double, 2>> high_;  // likewise the greatest
};

}  // namespace

NoveltyModel learn_novelty(Population&& population, const Execution& execution) {
  NoveltyModel model{std::move(population.gaussian), population.summary, {}, {}};
  for (std::size_t j = 0; j < model.gaussian.mean.size(); ++j) {
    const double variance = GaussianView(model.gaussian).variance(j);
    model.std.push_back(model.columns.varies(j) && variance > 0.0 ? std::sqrt(variance) : kNaN);
  }
  fit_loadings(model, execution);
  const NoveltyTrials trials(population, model);
  run_tasks(kNoveltyAnchors.size(), execution, [&]() -> Task {
    return [&](std::size_t a, const Execution& inner) {
      model.limits[a] = trials.limits(kNoveltyAnchors[a], inner);
    };
  });
  // An estimated level is held against the rows' real ones, so that a value which says little of
  // the level does not make an entity too strong.
  for (std::size_t a = 0; a < kLevelIsKnown; ++a)
    std::copy_n(model.limits[kLevelIsKnown].begin(), 4, model.limits[a].begin());
  return model;
}

}  // namespace skillinfer::embedding
