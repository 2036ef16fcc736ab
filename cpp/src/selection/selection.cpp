#include "skillinfer/selection.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linalg/low_rank.hpp"
#include "selection/objective.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"

namespace skillinfer {
namespace {

using Features = std::vector<Index>;

constexpr std::size_t kOtherFirstPicks = 12;
// Improvement stops after this many multiplications: a count, so that results are repeatable.
constexpr double kImprovementWork = 6e8;

class Search {
 public:
  Search(CovarianceForm& covariance, const SelectionOptions& options, const Execution& execution)
      : objective_(covariance, options),
        options_(options),
        execution_(execution),
        required_(options.required.begin(), options.required.end()),
        candidates_(options.candidates.begin(), options.candidates.end()) {
    if (candidates_.empty()) {
      candidates_.resize(static_cast<std::size_t>(objective_.size()));
      std::iota(candidates_.begin(), candidates_.end(), Index{0});
    }
    require(affordable(spent(required_)), "the required features cost more than the budget");
  }

  Plan run() {
    const Choice start = choose(required_);
    Choice best = improve(extend(start, candidates_, has_budget()));
    const auto consider = [&](Choice other) {
      if (is_better(other, best)) best = std::move(other);
    };
    // Gain per cost alone can spend the budget on crumbs, and miss one dear feature worth more.
    if (has_budget()) consider(improve(extend(start, candidates_, false)));
    if (options_.swaps && options_.count > required_.size() + 1) {
      for (const Index first : first_picks(start)) {
        if (work_ > kImprovementWork) break;
        Choice other = start;
        other.add(first);
        consider(improve(extend(std::move(other), candidates_, has_budget())));
      }
    }
    return describe(extend(start, best.features(), has_budget()).features());
  }

 private:
  [[nodiscard]] bool has_budget() const { return std::isfinite(options_.budget); }
  [[nodiscard]] double cost(Index j) const {
    return has_budget() ? options_.costs[static_cast<std::size_t>(j)] : 0.0;
  }
  [[nodiscard]] bool affordable(double total) const {
    return total <= options_.budget * (1.0 + 1e-12);
  }
  [[nodiscard]] double spent(const Features& features) const {
    double total = 0.0;
    for (const Index j : features) total += cost(j);
    return total;
  }
  [[nodiscard]] double tolerance() const { return 1e-12 * objective_.total(); }
  [[nodiscard]] bool is_better(const Choice& a, const Choice& b) const {
    return a.variance_left() < b.variance_left() - tolerance();
  }

  Choice choose(const Features& features) {
    Choice choice(objective_);
    for (const Index j : features) add(choice, j);
    return choice;
  }

  void add(Choice& choice, Index feature) {
    poll(execution_);
    choice.add(feature);
    work_ += static_cast<double>(objective_.size() * (3 * std::ssize(choice.features()) + 8));
  }

  /// Greedy steps until the count or the budget is used up.
  Choice extend(Choice choice, const Features& pool, bool per_cost) {
    while (choice.features().size() < options_.count) {
      const double so_far = spent(choice.features());
      Index best = -1;
      std::pair<double, double> best_merit{-1.0, 0.0};
      for (const Index j : pool) {
        if (choice.contains(j) || !affordable(so_far + cost(j))) continue;
        const double gain = choice.gain(j);
        if (has_budget() && gain <= 0.0) continue;  // money is not spent on nothing
        const std::pair merit{per_cost ? gain / cost(j) : gain, gain};
        if (merit > best_merit) {
          best = j;
          best_merit = merit;
        }
      }
      if (best < 0) break;
      add(choice, best);
    }
    return choice;
  }

  /// The chosen features after the best affordable swap; empty if no swap helps.
  Features best_swap(const Choice& choice) {
    const Features& features = choice.features();
    const RowMatrix gains = choice.swap_gains();
    work_ += static_cast<double>(gains.size() * (3 * gains.rows() + 16));
    const double so_far = spent(features);
    double best_gain = tolerance();
    Features best;
    for (std::size_t s = required_.size(); s < features.size(); ++s) {
      for (const Index j : candidates_) {
        const double gain = gains(static_cast<Index>(s), j);
        if (gain <= best_gain || choice.contains(j)) continue;
        if (!affordable(so_far - cost(features[s]) + cost(j))) continue;
        best_gain = gain;
        best = features;
        best[s] = j;
      }
    }
    return best;
  }

  Choice improve(Choice choice) {
    while (options_.swaps && work_ <= kImprovementWork) {
      const Features swapped = best_swap(choice);
      if (swapped.empty()) break;
      Choice next = extend(choose(swapped), candidates_, has_budget());
      if (!is_better(next, choice)) break;
      choice = std::move(next);
    }
    return choice;
  }

  [[nodiscard]] Features first_picks(const Choice& start) const {
    Features picks;
    const double so_far = spent(required_);
    std::copy_if(candidates_.begin(), candidates_.end(), std::back_inserter(picks), [&](Index j) {
      return !start.contains(j) && affordable(so_far + cost(j)) && start.gain(j) > 0.0;
    });
    std::stable_sort(picks.begin(), picks.end(),
                     [&](Index a, Index b) { return start.gain(a) > start.gain(b); });
    picks.resize(std::min(picks.size(), kOtherFirstPicks));
    return picks;
  }

  Plan describe(const Features& features) {
    Plan plan;
    Choice choice(objective_);
    const double total = objective_.total();
    for (const Index j : features) {
      add(choice, j);
      plan.features.push_back(static_cast<std::size_t>(j));
      plan.variance_left.push_back(total > 0.0 ? choice.variance_left() / total : 0.0);
    }
    return plan;
  }

  Objective objective_;
  const SelectionOptions& options_;
  const Execution& execution_;
  Features required_;
  Features candidates_;
  double work_ = 0.0;
};

void check_selection(std::size_t size, const SelectionOptions& options) {
  for (const auto values : {options.costs, options.noise, options.weights}) {
    require(values.empty() || values.size() == size,
            "costs, noise and weights need a value for each feature");
  }
  require(options.targets.rows == 0 || options.targets.cols == size,
          "targets need a column for each feature");
  for (const auto features : {options.candidates, options.required}) {
    require(std::all_of(features.begin(), features.end(), [size](auto j) { return j < size; }),
            "a candidate or required feature does not exist");
  }
  require(options.budget >= 0.0, "the budget must not be negative");
  require(std::isinf(options.budget) || !options.costs.empty(), "a budget needs costs");
  require(
      std::none_of(options.costs.begin(), options.costs.end(), [](double c) { return c < 0.0; }),
      "costs must not be negative");
  require(options.required.size() <= options.count, "more features are required than allowed");
}

}  // namespace

Plan select(ConstMatrix covariance, const SelectionOptions& options, const Execution& execution) {
  require(covariance.cols == covariance.rows, "the covariance must be square");
  require(covariance.data != nullptr || covariance.rows == 0,
          "the covariance is empty: for a wide table, pass the Gaussian itself");
  check_selection(covariance.rows, options);
  return Search(*form_of(covariance), options, execution).run();
}

Plan select(GaussianView prior, const SelectionOptions& options, const Execution& execution) {
  if (!prior.is_low_rank()) return select(prior.covariance, options, execution);
  check_low_rank(prior.low_rank, prior.low_rank.diagonal.size());
  check_selection(prior.low_rank.diagonal.size(), options);
  return Search(*form_of(prior.low_rank, execution), options, execution).run();
}

}  // namespace skillinfer
