#include "assessment/trials.hpp"

#include <algorithm>
#include <numeric>

#include "assessment/breakage.hpp"
#include "assessment/goal.hpp"
#include "assessment/quantiles.hpp"

namespace skillinfer::assessment {
namespace {

constexpr std::size_t kTrialFolds = 5;
constexpr std::size_t kFewestGroups = 20;
constexpr double kMostMissing = 0.1;
/// Each trial reads the table once a round, so a large one gets fewer.
constexpr Index kCellsForTrials = 600'000'000;
constexpr Index kFewestTrials = 60;
constexpr Index kMostTrials = 160;
constexpr double kCalibratedLevel = 0.9;
constexpr double kMisfitQuantile = 0.98;
constexpr double kBreakageQuantile = 0.96;
/// Trials understate choosing, which gains more than drawing from the rows that they hold out.
constexpr double kHandicap = 1.1;
/// The errors' tails are a little longer than a Gaussian's.
constexpr double kModelDegrees = 8.0;

/// One held-out row at one stage.
struct Outcome {
  double error = 0.0;
  double variance = 0.0;
  double misfit = 0.0;
  double breakage = 0.0;
  double error_of_draws = 0.0;
};

/// Whole groups are dealt out at random.
std::vector<std::size_t> deal_folds(const std::vector<std::int64_t>& groups,
                                    std::vector<std::int64_t> distinct, std::uint64_t seed) {
  const auto key = [seed](std::int64_t group) {
    return Random{kFoldDraws, seed, static_cast<std::uint64_t>(group)}.bits();
  };
  std::ranges::sort(distinct, {}, key);
  std::vector<std::size_t> folds;
  folds.reserve(groups.size());
  for (const std::int64_t group : groups) {
    const auto place = std::ranges::lower_bound(distinct, key(group), {}, key) - distinct.begin();
    folds.push_back(static_cast<std::size_t>(place) % kTrialFolds);
  }
  return folds;
}

std::vector<Outcome> run_trial(const LocalModels& models, Index row,
                               const std::vector<double>& stages, Random random) {
  const Reference& reference = models.reference();
  const auto posterior = [&](const Runs& runs, Subject subject) {
    return Posterior(Prior(reference, models.near(runs), subject), runs);
  };
  const auto allowance = [&](const Runs& runs, std::size_t stage) {
    const double spent = cost_of(runs, reference);
    return Allowance{stages[stage] - spent, stages.back() - spent};
  };
  const auto answer = [&](Runs& runs, const Runs& asked, std::size_t stage) {
    for (Run run : asked) {
      run.round = stage;
      run.value = reference.cells(static_cast<Index>(run.feature), row);
      runs.push_back(run);
    }
  };
  Runs drawn;
  Runs chosen;
  Posterior after_draws = posterior(drawn, Subject::kAny);
  Posterior after_choices = after_draws;
  std::vector<Outcome> outcomes;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    const Eigen::VectorXd misses = expected_misses(after_draws);
    answer(drawn, draw(reference, misses, reference.costs, drawn, allowance(drawn, stage), random),
           stage);
    answer(chosen, stage == 0 ? drawn : choose(after_choices, chosen, allowance(chosen, stage)),
           stage);
    after_draws = posterior(drawn, Subject::kAny);
    after_choices = posterior(chosen, Subject::kInside);
    const double truth = reference.levels[row];
    outcomes.push_back({after_choices.mean() - truth, after_choices.variance(),
                        after_choices.misfit(), breakage(after_choices),
                        from_draws(after_draws, drawn, stages.back()).value - truth});
  }
  return outcomes;
}

/// The value that a further one stays under with this chance, or else the largest.
double conformal_quantile(std::vector<double> values, double level) {
  std::ranges::sort(values);
  const auto rank = static_cast<std::size_t>(level * static_cast<double>(values.size() + 1));
  return values[std::min(rank, values.size() - 1)];
}

/// An entity whose results miss by more than is usual gets a wider interval.
double model_spread(double variance, double misfit, const Trials::Stage& stage) {
  return std::sqrt(variance * (1.0 + misfit / stage.usual_misfit) / 2.0);
}

Trials::Stage summarise(const std::vector<std::vector<Outcome>>& trials, std::size_t index) {
  Trials::Stage stage;
  std::vector<double> values;
  values.reserve(trials.size());
  for (const auto& trial : trials) values.push_back(trial[index].misfit);
  stage.usual_misfit = std::max(conformal_quantile(values, 0.5), 1e-12);
  stage.largest_misfit = conformal_quantile(values, kMisfitQuantile);
  values.clear();
  for (const auto& trial : trials) values.push_back(trial[index].breakage);
  stage.largest_breakage = conformal_quantile(values, kBreakageQuantile);
  values.clear();
  for (const auto& trial : trials) {
    const Outcome& outcome = trial[index];
    const double spread = model_spread(outcome.variance, outcome.misfit, stage);
    values.push_back(spread > 0.0 ? std::abs(outcome.error) / spread : 0.0);
  }
  // The trials are in order of level. At either end an entity would be drawn for in any case.
  double errors = 0.0;
  double errors_of_draws = 0.0;
  for (std::size_t t = trials.size() / 10; t < trials.size() - trials.size() / 10; ++t) {
    errors += std::abs(trials[t][index].error);
    errors_of_draws += std::abs(trials[t][index].error_of_draws);
  }
  stage.reach = conformal_quantile(values, kCalibratedLevel);
  stage.choosing_helps = std::isnan(errors_of_draws) || errors < kHandicap * errors_of_draws;
  return stage;
}

}  // namespace

Trials::Trials(const Reference& reference, const std::vector<double>& stages, std::uint64_t seed,
               const Execution& execution) {
  std::vector<std::int64_t> distinct = reference.groups;
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  if (stages.empty() || distinct.size() < kFewestGroups || reference.missing_share > kMostMissing)
    return;
  const std::vector<std::size_t> folds = deal_folds(reference.groups, distinct, seed);
  const Index count =
      std::clamp(kCellsForTrials / reference.cells.size(), kFewestTrials, kMostTrials);
  std::vector<std::vector<Outcome>> trials(static_cast<std::size_t>(count));
  for (std::size_t fold = 0; fold < kTrialFolds; ++fold) {
    Eigen::VectorXd is_used(reference.rows());
    for (Index i = 0; i < is_used.size(); ++i)
      is_used[i] = folds[static_cast<std::size_t>(i)] == fold ? 0.0 : 1.0;
    const LocalModels models(reference, is_used, execution);
    for_entities(trials.size(), execution, [&](std::size_t t) {
      // Evenly along the levels; a short table's rows take several turns, with other draws.
      const Index row = (2 * static_cast<Index>(t) + 1) * reference.rows() / (2 * count);
      if (is_used[row] == 0.0) trials[t] = run_trial(models, row, stages, {kTrialDraws, seed, t});
    });
  }
  for (std::size_t s = 0; s < stages.size(); ++s) {
    stages_.push_back(summarise(trials, s));
    stages_.back().cost = stages[s];
  }
}

bool Trials::covers(double cost) const {
  return !stages_.empty() && cost < 1.5 * stages_.back().cost;
}

bool Trials::choosing_helps(double cost) const {
  return covers(cost) && nearest(cost).choosing_helps;
}

Estimate Trials::from_model(const Posterior& posterior, double cost) const {
  const Stage& stage = nearest(cost);
  const double spread = model_spread(posterior.variance(), posterior.misfit(), stage) *
                        stage.reach /
                        student_quantile(normal_bound(kCalibratedLevel), kModelDegrees);
  return {posterior.mean(), {}, spread * spread + measurement_variance(posterior), kModelDegrees};
}

bool Trials::is_misfit(const Posterior& posterior, double cost) const {
  const Stage& stage = nearest(cost);
  return posterior.misfit() > stage.largest_misfit || breakage(posterior) > stage.largest_breakage;
}

const Trials::Stage& Trials::nearest(double cost) const {
  return *std::ranges::min_element(stages_, {}, [cost](const Stage& stage) {
    return std::max(stage.cost, cost) / (std::min(stage.cost, cost) + 1e-300);
  });
}

}  // namespace skillinfer::assessment
