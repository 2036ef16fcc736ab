#include "informed/weighing.hpp"

#include <map>

#include "support/constants.hpp"
#include "support/draws.hpp"

namespace skillinfer::informed {
namespace {

constexpr std::size_t kSampledTrials = 320;
// Alike features help only where many are observed, and by little in any one trial.
constexpr std::size_t kFeatureTrials = 800;
// A source that says nothing passes about once in a hundred.
constexpr double kLeastStatistic = 2.33;
// A source that fails with at least this is tested again on more trials, unless they are kriged,
// which takes too long.
constexpr double kPromisingStatistic = 0.8;
constexpr std::size_t kRetestedTrials = 1600;
constexpr double kWeightStep = 3.0;
// In the baseline's variances. Errors far below it are all as good.
constexpr double kLossFloor = 0.1;
// Makes the loss nearly linear. A concave one would reward ignoring a rare level's true chance.
constexpr double kDiscreteLossFloor = 10.0;
constexpr double kTestedTrust = 0.5;

class Weighing {
 public:
  Weighing(Retrials& trials, const Sources& sources, bool is_sparse, const Execution& execution)
      : trials_(trials),
        execution_(execution),
        is_sparse_(is_sparse),
        weights_(sources.size() + 1) {
    if (is_sparse) trials.krige({}, execution);
  }

  /// The tests that follow use so many trials, evenly spread over this anchor and those after it.
  void sample(std::size_t first_anchor, std::size_t most) {
    const std::span<const Retrial> all = trials_.all();
    const auto first = static_cast<std::size_t>(std::count_if(
        all.begin(), all.end(), [&](const Retrial& trial) { return trial.anchor < first_anchor; }));
    const std::size_t size = all.size() - first;
    const std::size_t count = std::min(size, most);
    std::vector<std::size_t> chosen(count);
    for (std::size_t k = 0; k < count; ++k) chosen[k] = first + k * size / count;
    if (chosen == chosen_) return;
    chosen_ = std::move(chosen);
    loss_ = least_loss(run(weights_));
  }

  [[nodiscard]] const std::vector<double>& weights() const { return weights_; }

  void try_source(std::size_t source) {
    const double others = std::min(as_eigen(weights_).maxCoeff(), 1.0);
    std::vector<double> weights = weights_;
    weights[source] = others > 0.0 ? others : 1.0;
    sample(0, kSampledTrials);
    std::vector<Evidence> own = run(weights);
    double statistic = advantage(own, run_swapped(weights, source));
    if (!is_sparse_ && statistic > kPromisingStatistic && statistic <= kLeastStatistic) {
      sample(0, kRetestedTrials);
      own = run(weights);
      statistic = advantage(own, run_swapped(weights, source));
    }
    if (!(statistic > kLeastStatistic)) return;
    const double loss = least_loss(own);
    keep_if_lower(weights, loss);
    if (others == 0.0) return;
    weights[source] = others / kWeightStep;
    const double lighter = least_loss(run(weights));
    keep_if_lower(weights, lighter);
    if (lighter <= loss) return;
    weights[source] = others * kWeightStep;
    keep_if_lower(weights, least_loss(run(weights)));
  }

  /// The control has the features in another `order` too.
  void try_cells_present(std::span<const std::int64_t> order) {
    std::vector<double> weights = weights_;
    weights[weights.size() - 2] = 1.0 / kWeightStep;
    trials_.krige({.by_cells_present = true, .cells_order = order}, execution_);
    const std::vector<Evidence> control = run_swapped(weights, weights.size() - 2);
    trials_.krige({.by_cells_present = true}, execution_);
    const std::vector<Evidence> own = run(weights);
    if (advantage(own, control) > kLeastStatistic) keep_if_lower(weights, least_loss(own));
    if (weights_ != weights) trials_.krige({}, execution_);
  }

  /// The control has the same labels in another `order`.
  void try_feature_labels(const FloatMatrix& features, std::span<const std::int64_t> order) {
    if (features.size() == 0) return;
    std::vector<double> weights = weights_;
    const auto run_with = [&](const FloatMatrix& labels, double weight) {
      weights.back() = weight;
      trials_.krige(FeatureLikeness::weighed(labels, weights), execution_);
      return run(weights);
    };
    const std::vector<Evidence> control = run_with(features(order, order), 1.0);
    const std::vector<Evidence> own = run_with(features, 1.0);
    if (advantage(own, control) > kLeastStatistic) {
      keep_if_lower(weights, least_loss(own));
      const double next = weights_.back() > 0.0 ? kWeightStep : 1.0 / kWeightStep;
      const double loss = least_loss(run_with(features, next));
      keep_if_lower(weights, loss);
    }
    if (weights != weights_)
      trials_.krige(FeatureLikeness::weighed(features, weights_), execution_);
  }

 private:
  [[nodiscard]] std::vector<Evidence> run(std::span<const double> weights) const {
    return trials_.run(chosen_, weights, {}, execution_);
  }

  [[nodiscard]] std::vector<Evidence> run_swapped(std::span<const double> weights,
                                                  std::size_t source) const {
    const auto swap = [&](std::size_t k, Entity& entity) {
      entity[source] = trials_.stranger_to(chosen_[k]).entity[source];
    };
    return trials_.run(chosen_, weights, swap, execution_);
  }

  /// Of the kriging where there is one, and else of the process. The logarithm keeps one wild
  /// entity from deciding.
  [[nodiscard]] double loss_of(std::size_t k, const Evidence& evidence, double trust) const {
    const Retrial& trial = trials_.all()[chosen_[k]];
    RowArray errors = trial.errors;
    if (evidence.exists)
      errors -= trust * trial.reach * evidence.corrections.row(is_sparse_ ? 1 : 0);
    // Over its own variance, a discrete cell that was nearly sure would outweigh all the others.
    const RowArray& own = trial.baseline.variance;
    const RowArray variances = (trial.is_continuous > 0.0).select(own, own.mean());
    const double floor = kLossFloor + kDiscreteLossFloor * (1.0 - trial.is_continuous.mean());
    return std::log((errors.square() / variances).mean() + floor);
  }

  [[nodiscard]] double least_loss(const std::vector<Evidence>& evidence) const {
    double least = kInfinity;
    for (const double trust : {0.15, 0.3, 0.6, 1.0}) {
      double loss = 0.0;
      for (std::size_t k = 0; k < evidence.size(); ++k) loss += loss_of(k, evidence[k], trust);
      least = std::min(least, loss);
    }
    return least;
  }

  /// The paired t statistic of the clusters' mean gains, made about standard normal.
  [[nodiscard]] double advantage(const std::vector<Evidence>& own,
                                 const std::vector<Evidence>& control) const {
    std::map<std::int64_t, std::pair<double, double>> clusters;
    for (std::size_t k = 0; k < own.size(); ++k) {
      const double gain = loss_of(k, control[k], kTestedTrust) - loss_of(k, own[k], kTestedTrust);
      if (gain == 0.0) continue;
      auto& [sum, count] = clusters[trials_.all()[chosen_[k]].cluster];
      sum += gain;
      ++count;
    }
    if (clusters.size() < 3) return 0.0;
    std::vector<double> means;
    means.reserve(clusters.size());
    for (const auto& [cluster, gains] : clusters) means.push_back(gains.first / gains.second);
    const auto gains = as_eigen(means);
    const auto degrees = static_cast<double>(gains.size() - 1);
    const double error = std::sqrt((gains - gains.mean()).square().mean() / degrees);
    return gains.mean() / ((1.0 + 2.0 / degrees) * error);
  }

  void keep_if_lower(const std::vector<double>& weights, double loss) {
    if (loss >= loss_) return;
    weights_ = weights;
    loss_ = loss;
  }

  Retrials& trials_;
  const Execution& execution_;
  bool is_sparse_;
  std::vector<std::size_t> chosen_;
  std::vector<double> weights_;
  double loss_ = 0.0;
};

}  // namespace

std::vector<double> weigh_sources(Retrials& trials, const Sources& sources, bool is_sparse,
                                  const FloatMatrix& features, std::uint64_t seed,
                                  const Execution& execution) {
  Weighing weighing(trials, sources, is_sparse, execution);
  for (std::size_t source = 0; source < sources.cells_present(); ++source) {
    if (sources.has(source)) weighing.try_source(source);
  }
  if (is_sparse) {
    weighing.sample(trials.counts().size() - 1, kFeatureTrials);
    std::vector<std::int64_t> order(trials.n_features());
    draw_permutation({seed}, order);
    weighing.try_cells_present(order);
    weighing.try_feature_labels(features, order);
  }
  return weighing.weights();
}

}  // namespace skillinfer::informed
