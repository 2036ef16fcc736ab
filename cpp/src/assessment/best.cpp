// The goal "best", by successive halving. The contenders are run on the same draws, so that their
// differences are paired. One that was dropped and then leads again is given the draws it missed.
#include <algorithm>
#include <numeric>

#include "assessment/goal.hpp"
#include "assessment/ranking.hpp"
#include "assessment/tune.hpp"

namespace skillinfer::assessment {
namespace {

/// An entity that trails the leader by this many standard deviations is dropped in any case.
constexpr double kHopeless = 3.0;
constexpr double kFewestInFirstRound = 3.0;

class BestProcedure : public GoalProcedure {
 public:
  using GoalProcedure::GoalProcedure;

  [[nodiscard]] History plan(const History& history, const Execution& execution) const override {
    const std::size_t round = count_rounds(history);
    History next(history.size());
    if (round >= rounds()) return next;
    const double left = budget_left(history);
    double wanted = left / static_cast<double>(rounds() - round);
    if (round == 0) {
      const double one_each = static_cast<double>(history.size()) * usual_cost();
      wanted = std::max({TUNE("w0", 1.4) * wanted, one_each, std::min(kFewestInFirstRound * one_each, left / 2.0)});
    }
    const Runs& common = *std::ranges::max_element(history, {}, &Runs::size);
    std::vector<std::size_t> contenders;
    double catching_up = 0.0;
    for (const std::size_t e : leaders(history, round, execution)) {
      Runs missed(common.begin() + std::ssize(history[e]), common.end());
      const double cost = cost_of(missed, reference());
      if (!fits(catching_up + cost, wanted * 0.75)) continue;
      for (Run& run : missed) run = {run.feature, run.round, run.inclusion, run.draw_variance};
      next[e] = std::move(missed);
      catching_up += cost;
      contenders.push_back(e);
    }
    if (round > 0 && contenders.size() < 2) return History(history.size());

    std::vector<Eigen::VectorXd> each(std::min<std::size_t>(contenders.size(), round == 0 ? 1 : 8));
    for_entities(each.size(), execution, [&](std::size_t k) {
      const Runs& runs = history[contenders[k]];
      const Index top = (reference().rows() - 1) * std::ssize(history) / (std::ssize(history) + 1);
      const LocalModel& local = runs.empty() && TUNE("r0", 1) > 0 ? models().at(reference().levels[top]) : models().near(runs);
      each[k] = expected_misses(Posterior(Prior(reference(), local, Subject::kAny), runs));
    });
    Eigen::VectorXd misses = Eigen::VectorXd::Zero(reference().features());
    for (const Eigen::VectorXd& one : each) misses += one / static_cast<double>(each.size());
    misses = misses.array().pow(TUNE("bpow", 1.5));
    const auto count = static_cast<double>(contenders.size());
    Random random{kCommonDraws, settings().seed, round};
    const Allowance allowance{(wanted - catching_up) / count, (left - catching_up) / count};
    for (Run run : draw(reference(), misses, reference().costs, common, allowance, random)) {
      run.round = round;
      for (const std::size_t e : contenders) next[e].push_back(run);
    }
    return next;
  }

  [[nodiscard]] std::vector<Result> results(const History& history,
                                            const Execution& execution) const override {
    std::vector<double> z(history.size());
    for_entities(history.size(), execution, [&](std::size_t e) {
      z[e] = bound_for_looks(history[e], rounds(), settings().level);
    });
    const std::vector<Estimate> estimates = estimate_all(history, execution);
    std::vector<Result> results = describe(estimates, z, execution);
    const std::vector<double> chances = chances_of_best(shrunk_to_field(estimates), Random{kRankDraws, settings().seed}, execution);
    for (std::size_t e = 0; e < results.size(); ++e) results[e].p_best = chances[e];
    return results;
  }

 private:
  [[nodiscard]] std::size_t rounds() const {
    const double halvings = std::ceil(std::log2(static_cast<double>(settings().entities)));
    return static_cast<std::size_t>(std::clamp(halvings, 3.0, 5.0));
  }

  [[nodiscard]] std::vector<Estimate> estimate_all(const History& history,
                                                   const Execution& execution) const {
    std::vector<Estimate> estimates(history.size());
    for_entities(history.size(), execution, [&](std::size_t e) { estimates[e] = sampled(history[e]);    });
    return estimates;
  }

  /// Those that go on, best first. Their number falls geometrically from all to two. One whose runs
  /// have all failed is not judged by that, and goes on too.
  [[nodiscard]] std::vector<std::size_t> leaders(const History& history, std::size_t round,
                                                 const Execution& execution) const {
    const std::vector<Estimate> estimates = estimate_all(history, execution);
    std::vector<std::size_t> order(history.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    const auto unknown =
        std::ranges::stable_partition(order, [&](auto e) { return !std::isnan(estimates[e].value); });
    std::stable_sort(order.begin(), unknown.begin(), [&](std::size_t a, std::size_t b) {
      return estimates[a].value > estimates[b].value;
    });
    const double progress = static_cast<double>(round) / static_cast<double>(rounds() - 1);
    const double most = TUNE("fin", 3) * std::pow(static_cast<double>(history.size()) / TUNE("fin", 3), 1.0 - progress);
    std::vector<std::size_t> kept;
    for (auto e = order.begin(); e != unknown.begin(); ++e) {
      const double behind = lead(estimates[order[0]], estimates[*e]);
      const auto place = static_cast<double>(kept.size()) + 0.5;
      if (behind < TUNE("hopeless", kHopeless) && (place < most || (behind < TUNE("close", 1) && place < TUNE("more", 1.5) * most))) kept.push_back(*e);
    }
    kept.insert(kept.end(), unknown.begin(), unknown.end());
    return kept;
  }
};

}  // namespace

std::unique_ptr<Procedure> make_best(const Table& table, const Settings& settings,
                                     const Execution& execution) {
  return std::make_unique<BestProcedure>(table, settings, execution);
}

}  // namespace skillinfer::assessment
