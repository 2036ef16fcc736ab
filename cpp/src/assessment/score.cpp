// The goal "score". An entity's first round is a draw. Later ones are chosen while it looks like
// the table's rows, and are draws once it may not be.
#include <algorithm>

#include "assessment/goal.hpp"
#include "assessment/quantiles.hpp"
#include "assessment/ranking.hpp"
#include "assessment/trials.hpp"

namespace skillinfer::assessment {
namespace {

/// With more features an entity, trials take long and draws do about as well.
constexpr double kMostChosen = 600.0;
constexpr std::size_t kRoundsToWidth = 8;
constexpr double kFirstDrawToWidth = 24.0;
/// In standard deviations: how far the model may be from the draws, and must be from the edge.
constexpr double kDisagreement = 2.5;
constexpr double kClearance = 1.3;

class ScoreProcedure : public GoalProcedure {
 public:
  ScoreProcedure(const Table& table, const Settings& settings, const Execution& execution)
      : GoalProcedure(table, settings, execution),
        z_(normal_bound(settings.level)),
        stages_(make_stages()),
        trials_(reference(), is_worth_trials() ? stages_ : std::vector<double>(), settings.seed,
                execution) {}

  [[nodiscard]] History plan(const History& history, const Execution& execution) const override {
    const std::size_t round = count_rounds(history);
    const std::size_t rounds = has_width() ? kRoundsToWidth : stages_.size();
    History next(history.size());
    if (round >= rounds) return next;
    const std::vector<Standing> standings = stand(history, execution);
    // What finished entities leave goes to the others.
    double pool = budget_left(history);
    std::vector<std::size_t> open;
    for (std::size_t e = 0; e < history.size(); ++e) {
      if (is_finished(standings[e])) continue;
      open.push_back(e);
      pool += standings[e].spent;
    }
    std::vector<double> limits = share_out(pool, open, standings);
    for_entities(open.size(), execution, [&](std::size_t k) {
      const std::size_t e = open[k];
      const Standing& standing = standings[e];
      const double goal = std::min(next_stage(standing, round, round + 1 == rounds), limits[k]);
      const Allowance allowance{goal - standing.spent, limits[k] - standing.spent};
      const Runs& runs = history[e];
      const bool chooses = round > 0 && standing.is_inside &&
                           trials_.choosing_helps(has_width() ? goal : stages_.back());
      const Posterior posterior(
          Prior(reference(), models().near(runs), chooses ? Subject::kInside : Subject::kAny),
          runs);
      Random random{kOwnDraws, settings().seed, e, round};
      next[e] = chooses ? choose(posterior, runs, allowance)
                        : draw(reference(), expected_misses(posterior), reference().costs, runs,
                               allowance, random);
      for (Run& run : next[e]) run.round = round;
    });
    return next;
  }

  [[nodiscard]] std::vector<Result> results(const History& history,
                                            const Execution& execution) const override {
    const std::vector<Standing> standings = stand(history, execution);
    std::vector<Estimate> estimates;
    for (const Standing& standing : standings) {
      // Each entity has its own draws, so none of its error is shared.
      Estimate& estimate = estimates.emplace_back(standing.estimate);
      estimate.own_variance = estimate.variance();
      estimate.terms.clear();
    }
    std::vector<Result> results =
        describe(estimates, std::vector(history.size(), z_), shrunk_to_field(estimates), execution);
    for (std::size_t e = 0; e < results.size(); ++e) results[e].is_outside |= standings[e].is_odd;
    return results;
  }

 private:
  struct Standing {
    Estimate estimate;
    double spent = 0.0;
    /// Its results do not fit the table.
    bool is_odd = false;
    /// It is neither odd, nor possibly past the table's edge.
    bool is_inside = false;
  };

  [[nodiscard]] bool has_width() const { return settings().width > 0.0; }
  [[nodiscard]] double affordable() const {
    return std::min(share() / usual_cost(), target_size());
  }
  [[nodiscard]] bool is_worth_trials() const {
    const bool buys_all = !has_width() && affordable() >= target_size() && target_size() > 0.0;
    return !buys_all && (has_width() || affordable() <= kMostChosen);
  }

  /// The cost that an entity has reached after each round. With a width only the first is binding.
  [[nodiscard]] std::vector<double> make_stages() const {
    const double count = affordable();
    if (has_width()) {
      const double last =
          target_size() > 0.0 ? std::min(count, kMostChosen / 1.5) * usual_cost() : share();
      std::vector stages{std::clamp(std::floor(count / 8.0), 2.0, kFirstDrawToWidth) *
                         usual_cost()};
      while (stages.back() < last) stages.push_back(2.0 * stages.back());
      stages.back() = std::min(stages.back(), count < kMostChosen / 1.5 ? share() : last);
      return stages;
    }
    if (count >= target_size() && target_size() > 0.0) return {share()};
    if (count < 16.0) return {std::ceil(count / 3.0) * usual_cost(), share()};
    return {share() * 0.25, share() * 0.5, share() * 0.75, share()};
  }

  [[nodiscard]] double next_stage(const Standing& standing, std::size_t round, bool is_last) const {
    if (round == 0) return stages_.size() > 1 || has_width() ? stages_[0] : kInfinity;
    if (!has_width()) return is_last ? kInfinity : stages_[round];
    if (std::isnan(standing.estimate.value)) return 2.0 * standing.spent;
    // A variance falls about as 1 / cost − 1 / whole. A step is bounded, since a small sample
    // judges badly.
    const double needed =
        1.1 * std::pow(2.0 * standing.estimate.half_width(z_) / settings().width, 2);
    const double measured = std::min(standing.spent / (target_size() * usual_cost()), 1.0);
    const double step = 1.0 / ((1.0 - measured) / needed + measured);
    return standing.spent * (is_last ? 1.5 * step : std::clamp(step, 1.25, 3.0));
  }

  [[nodiscard]] bool is_finished(const Standing& standing) const {
    return has_width() && !std::isnan(standing.estimate.value) &&
           2.0 * standing.estimate.half_width(z_) <= settings().width;
  }

  /// The most that each open entity may have cost after this round: equal parts of the pool, in
  /// whole runs where all cost the same.
  [[nodiscard]] std::vector<double> share_out(double pool, const std::vector<std::size_t>& open,
                                              const std::vector<Standing>& standings) const {
    const bool is_flat = (reference().costs.array() == usual_cost()).all();
    std::vector<double> limits;
    for (const std::size_t e : open) {
      double limit = pool / static_cast<double>(open.size() - limits.size());
      if (is_flat) limit = std::floor(limit / usual_cost() + 1e-9) * usual_cost();
      pool -= limits.emplace_back(std::max(limit, standings[e].spent));
    }
    // An entity may have spent more than its part, out of what the others had left then.
    for (std::size_t k = 0; k < open.size() && pool < 0.0; ++k) {
      const double cut = std::min(-pool, limits[k] - standings[open[k]].spent);
      limits[k] -= cut;
      pool += cut;
    }
    return limits;
  }

  [[nodiscard]] std::vector<Standing> stand(const History& history,
                                            const Execution& execution) const {
    std::vector<Standing> standings(history.size());
    for_entities(history.size(), execution,
                 [&](std::size_t e) { standings[e] = stand(history[e]); });
    return standings;
  }

  [[nodiscard]] Standing stand(const Runs& runs) const {
    Standing standing{sampled(runs), cost_of(runs, reference())};
    if (std::isnan(standing.estimate.value) || !trials_.covers(standing.spent)) return standing;
    const Posterior posterior(Prior(reference(), models().near(runs), Subject::kInside), runs);
    const double cost = cost_of(posterior.measured(), reference());
    const Estimate modelled = trials_.from_model(posterior, cost);
    const double disagreement = std::abs(modelled.value - standing.estimate.value);
    standing.is_odd =
        trials_.is_misfit(posterior, cost) ||
        disagreement > standing.estimate.half_width(kDisagreement) + modelled.half_width(1.0);
    standing.is_inside =
        !standing.is_odd && !is_past_edge(modelled.value, modelled.half_width(kClearance));
    if (standing.is_inside && !runs.back().is_drawn()) standing.estimate = modelled;
    return standing;
  }

  double z_;
  std::vector<double> stages_;
  Trials trials_;
};

}  // namespace

std::unique_ptr<Procedure> make_score(const Table& table, const Settings& settings,
                                      const Execution& execution) {
  return std::make_unique<ScoreProcedure>(table, settings, execution);
}

}  // namespace skillinfer::assessment
