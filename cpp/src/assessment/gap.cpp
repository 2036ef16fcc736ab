// The goal "gap". Entities and their baseline are run on the same draws, the differences are
// estimated as a score is, and each round is a look of a group sequential test.
#include <algorithm>

#include "assessment/goal.hpp"

namespace skillinfer::assessment {
namespace {

constexpr double kMostLooks = 6.0;
constexpr double kLeastGrowth = 1.7;
/// A first look has this many features if the budget allows, and at least this share of all.
constexpr double kFirstLook = 24.0;
constexpr double kLeastFirstShare = 1.0 / 24.0;
/// Fewer features decide nothing, and would only use up error.
constexpr double kFewestForALook = 6.0;

/// Better and worse need an interval that leaves out 0, and an estimate beyond the margin. Within
/// the margin is a claim about every feature, so it allows for a collapse of a few undrawn ones.
Verdict judge(Estimate difference, double z, double margin) {
  const Interval gap = interval_of(difference, z);
  difference.step = difference.largest_step;
  const Interval widest = interval_of(difference, z);
  const double rounding = 1e-12 * std::max(margin, std::abs(gap.value));
  if (widest.lower >= -margin - rounding && widest.upper <= margin + rounding)
    return Verdict::kWithin;
  if (gap.lower > 0.0 && gap.value > margin) return Verdict::kBetter;
  if (gap.upper < 0.0 && gap.value < -margin) return Verdict::kWorse;
  return Verdict::kNone;
}

class GapProcedure : public GoalProcedure {
 public:
  GapProcedure(const Table& table, const Settings& settings, const Execution& execution)
      : GoalProcedure(table, settings, execution) {
    for (std::size_t j = 0; j < settings.known.size(); ++j) {
      if (!std::isnan(settings.known[j]))
        known_.push_back({.feature = j, .value = settings.known[j]});
    }
    const double count = std::min(share() / usual_cost(), target_size());
    first_look_ = std::max({count * kLeastFirstShare, std::min(count / 3.0, kFirstLook),
                            std::min(count, kFewestForALook)});
    const double doublings =
        count > 0.0 ? std::log(count / first_look_) / std::log(kLeastGrowth) : 0.0;
    looks_ = static_cast<std::size_t>(std::min(1.0 + std::round(doublings), kMostLooks));
  }

  [[nodiscard]] History plan(const History& history, const Execution& execution) const override {
    const std::size_t round = count_rounds(history);
    History next(history.size());
    if (round >= looks_) return next;
    const std::vector<Comparison> comparisons = compare_all(history, execution);
    std::vector<std::size_t> open;
    for (std::size_t e = 0; e < history.size(); ++e) {
      const bool was_in_last =
          history[e].empty() ? round == 0 : history[e].back().round + 1 == round;
      if (e != baseline() && was_in_last && comparisons[e].verdict == Verdict::kNone)
        open.push_back(e);
    }
    if (open.empty()) return next;

    // A feature is paid for once by each open entity, and by the baseline unless it is known.
    const Runs& common = history[open[0]];
    Eigen::VectorXd costs = reference().costs;
    double whole = 0.0;
    for (Index j = 0; j < costs.size(); ++j) {
      const bool is_usable = fits(costs[j], share());
      costs[j] *= is_usable ? static_cast<double>(open.size() + (is_known(j) ? 0 : 1)) : kNaN;
      whole += is_usable && reference().weights[j] != 0.0 ? costs[j] : 0.0;
    }
    double so_far = 0.0;
    for (const Run& run : common) so_far += costs[static_cast<Index>(run.feature)];
    const double left = budget_left(history);
    const double end = std::min(so_far + left, whole);
    const double first = whole * first_look_ / std::max(target_size(), 1.0);
    const double goal =
        so_far > 0.0 ? so_far * std::pow(end / so_far, 1.0 / static_cast<double>(looks_ - round))
                     : first;
    const Allowance allowance{round + 1 == looks_ ? left : std::min(goal - so_far, left), left};

    Random random{kCommonDraws, settings().seed, round};
    for (Run run : draw(reference(), misses(history), costs, common, allowance, random)) {
      run.round = round;
      for (const std::size_t e : open) next[e].push_back(run);
      if (!is_known(static_cast<Index>(run.feature))) next[baseline()].push_back(run);
    }
    return next;
  }

  [[nodiscard]] std::vector<Result> results(const History& history,
                                            const Execution& execution) const override {
    const std::vector<Comparison> comparisons = compare_all(history, execution);
    const Estimate base = baseline_score(history);
    std::vector<Estimate> estimates(history.size(), base);
    std::vector<double> z(history.size());
    for (std::size_t e = 0; e < history.size(); ++e) {
      if (e != baseline()) estimates[e] += comparisons[e].difference;
      z[e] = e != baseline() ? comparisons[e].z
                             : bound_for_looks(history[e], looks_, settings().level);
    }
    if (!known_.empty()) estimates[baseline()] = {};  // a row of the table does not compete
    std::vector<Result> results = describe(estimates, z, estimates, execution);
    for (std::size_t e = 0; e < history.size(); ++e) {
      results[e].gap = comparisons[e].gap;
      results[e].verdict = comparisons[e].verdict;
    }
    return results;
  }

 private:
  struct Comparison {
    Estimate difference;
    double z = 0.0;
    Interval gap;
    Verdict verdict = Verdict::kNone;
  };

  [[nodiscard]] std::size_t baseline() const { return settings().baseline; }
  [[nodiscard]] bool is_known(Index j) const {
    return !std::isnan(settings().known[static_cast<std::size_t>(j)]);
  }

  /// What is known of the baseline, and its runs up to a round.
  [[nodiscard]] Runs baseline_runs(const History& history, std::size_t rounds) const {
    Runs runs = known_;
    std::ranges::copy_if(history[baseline()], std::back_inserter(runs),
                         [rounds](const Run& run) { return run.round < rounds; });
    return runs;
  }

  [[nodiscard]] Estimate baseline_score(const History& history) const {
    const Eigen::ArrayXd weights = reference().weights;
    const Eigen::ArrayXd known = as_eigen(settings().known).transpose();
    const double total = (weights == 0.0).select(0.0, weights * known).sum();
    return std::isnan(total) ? sampled(baseline_runs(history, looks_)) : Estimate{.value = total};
  }

  /// A feature is the likelier to change if the baseline's result on it is uncertain, or is known
  /// and unexpected.
  [[nodiscard]] Eigen::VectorXd misses(const History& history) const {
    const Runs base = baseline_runs(history, looks_);
    if (known_.empty()) return expected_misses(posterior_for_any(base));
    const Prior prior(reference(), models().near(base), Subject::kDifference, settings().known);
    Eigen::VectorXd result = expected_misses(Posterior(prior, {}));
    for (Index j = 0; j < result.size(); ++j) result[j] += std::pow(prior.surprise(j), 2);
    return result;
  }

  [[nodiscard]] std::vector<Comparison> compare_all(const History& history,
                                                    const Execution& execution) const {
    std::vector<Comparison> comparisons(history.size());
    for_entities(history.size(), execution, [&](std::size_t e) {
      if (e != baseline() && !history[e].empty()) comparisons[e] = compare(history, history[e]);
    });
    return comparisons;
  }

  /// Later rounds, which others go on with, leave a finished comparison as it is.
  [[nodiscard]] Comparison compare(const History& history, Runs differences) const {
    const Runs base = baseline_runs(history, differences.back().round + 1);
    std::vector<const Run*> partners(settings().known.size(), nullptr);
    for (const Run& run : base) partners[run.feature] = &run;
    for (Run& run : differences) {
      const Run* partner = partners[run.feature];
      run.value -= partner != nullptr ? partner->value : kNaN;
      // The table has no standard errors, so its value is taken to be as noisy as the new one.
      const bool is_own = partner != nullptr && partner->is_drawn();
      run.error = std::hypot(run.error, is_own ? partner->error : run.error);
    }
    const Prior prior(reference(), models().near(base), Subject::kDifference, settings().known);
    Comparison comparison;
    comparison.difference = from_draws(Posterior(prior, differences), differences, share());
    comparison.z = bound_for_looks(differences, looks_, settings().level);
    comparison.gap = interval_of(comparison.difference, comparison.z);
    comparison.verdict = judge(comparison.difference, comparison.z, settings().margin);
    return comparison;
  }

  Runs known_;
  double first_look_ = 0.0;
  std::size_t looks_ = 1;
};

}  // namespace

std::unique_ptr<Procedure> make_gap(const Table& table, const Settings& settings,
                                    const Execution& execution) {
  return std::make_unique<GapProcedure>(table, settings, execution);
}

}  // namespace skillinfer::assessment
