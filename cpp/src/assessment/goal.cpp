#include "assessment/goal.hpp"

#include <algorithm>

#include "assessment/quantiles.hpp"
#include "assessment/ranking.hpp"
#include "support/require.hpp"

namespace skillinfer::assessment {
namespace {

/// The share of the rows that count as the table's upper edge.
constexpr double kTopShare = 0.02;
constexpr double kShareGivenUp = 0.7;
/// In standard errors.
constexpr double kMostGivenUp = 0.25;

}  // namespace

GoalProcedure::GoalProcedure(const Table& table, Settings settings, const Execution& execution)
    : settings_(std::move(settings)),
      reference_(table, execution),
      models_(reference_, Eigen::VectorXd::Ones(reference_.rows()), execution) {
  // A baseline that the table holds is run only on its holes, and takes no share.
  const bool has_known =
      std::ranges::any_of(settings_.known, [](double x) { return !std::isnan(x); });
  share_ = settings_.budget / static_cast<double>(settings_.entities - (has_known ? 1 : 0));
  for (Index j = 0; j < reference_.features(); ++j) {
    if (reference_.weights[j] == 0.0 || !fits(reference_.costs[j], share_)) continue;
    usual_cost_ += reference_.costs[j];
    ++target_size_;
  }
  usual_cost_ = usual_cost_ > 0.0 ? usual_cost_ / target_size_ : share_ / (target_size_ + 1.0);
}

double GoalProcedure::budget_left(const History& history) const {
  require(history.size() == settings_.entities, "the history belongs to other entities");
  double left = settings_.budget;
  for (const Runs& runs : history) left -= cost_of(runs, reference_);
  return std::max(left, 0.0);
}

Posterior GoalProcedure::posterior_for_any(const Runs& runs) const {
  return {Prior(reference_, models_.near(runs), Subject::kAny), runs};
}

// The draws' correction of the model is mostly noise, so part of it is given up. The limit keeps a
// wrong model from costing a 90% interval more than about a point of coverage (Efron and Morris).
Estimate GoalProcedure::sampled(const Posterior& posterior, const Runs& runs) const {
  Estimate estimate = from_draws(posterior, runs, share_);
  const double limit = kMostGivenUp * std::sqrt(estimate.variance());
  estimate.value -= std::clamp(kShareGivenUp * (estimate.value - posterior.mean()), -limit, limit);
  return estimate;
}

bool GoalProcedure::is_past_edge(double level, double margin) const {
  const Index last = reference_.rows() - 1;
  const auto outer = static_cast<Index>(kTopShare * static_cast<double>(last));
  return level + margin > reference_.levels[last - outer] || level - margin < reference_.levels[0];
}

std::vector<Result> GoalProcedure::describe(const std::vector<Estimate>& estimates,
                                            const std::vector<double>& z,
                                            const std::vector<Estimate>& for_ranking,
                                            const Execution& execution) const {
  const std::vector<double> chances =
      chances_of_best(for_ranking, Random{kRankDraws, settings_.seed}, execution);
  std::vector<Result> results;
  results.reserve(estimates.size());
  for (std::size_t e = 0; e < estimates.size(); ++e)
    results.push_back(
        {interval_of(estimates[e], z[e]), chances[e], is_past_edge(estimates[e].value)});
  return results;
}

std::size_t count_rounds(const History& history) {
  std::size_t rounds = 0;
  for (const Runs& runs : history)
    rounds = std::max(rounds, runs.empty() ? 0 : runs.back().round + 1);
  return rounds;
}

Interval interval_of(const Estimate& estimate, double z) {
  const double half = estimate.half_width(z);
  return {estimate.value, estimate.value - half, estimate.value + half};
}

double bound_for_looks(const Runs& runs, std::size_t looks, double level) {
  std::vector<double> information;
  double sum = 0.0;
  for (std::size_t k = 0; k < runs.size(); ++k) {
    if (k > 0 && runs[k].round == runs[k - 1].round) continue;
    sum += 1.0 / std::max(runs[k].draw_variance, 1e-300);
    information.push_back(sum);
  }
  const std::vector spent(information.size(), (1.0 - level) / static_cast<double>(looks));
  return repeated_bound(information, spent);
}

std::unique_ptr<Procedure> make_procedure(const Table& table, const Settings& settings,
                                          const Execution& execution) {
  require(settings.entities > 0, "an assessment needs an entity");
  require(settings.budget >= 0.0 && settings.budget < kInfinity, "the budget must be finite");
  require(settings.level > 0.0 && settings.level < 1.0, "the level must lie between 0 and 1");
  if (settings.goal == Goal::kScore) return make_score(table, settings, execution);
  if (settings.goal == Goal::kBest) return make_best(table, settings, execution);
  require(settings.entities > 1 && settings.baseline < settings.entities &&
              settings.known.size() == table.rows.cols,
          "a gap needs a baseline and another entity");
  return make_gap(table, settings, execution);
}

}  // namespace skillinfer::assessment
