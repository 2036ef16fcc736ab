// The goal "best", by successive halving. The contenders are run on the same draws, so that their
// differences are paired. One that was dropped and then leads again is given the draws it missed.
#include <algorithm>
#include <numeric>

#include "assessment/goal.hpp"
#include "assessment/ranking.hpp"

namespace skillinfer::assessment {
namespace {

/// An entity that trails the leader by this many standard deviations is dropped in any case.
constexpr double kHopeless = 3.0;
/// Those that trail by less than this have more places.
constexpr double kClose = 1.0;
constexpr double kPlacesIfClose = 1.5;
constexpr double kFinalists = 3.0;
/// Most of the loss comes from dropping the best at once, so the first round gets more.
constexpr double kFirstRoundWeight = 1.4;
constexpr double kFewestInFirstRound = 3.0;
constexpr std::size_t kLeadersForDraw = 8;
/// How many standard errors the model may move an entity from what its draws say.
constexpr double kMostFromDraws = 1.5;
constexpr double kLeastRoom = 0.15;

/// The chance that a question goes against an entity. Those above the table differ on such ones.
Eigen::ArrayXd room_to_gain(const Reference& reference, const LocalModel& local) {
  Eigen::ArrayXd room = Eigen::ArrayXd::Constant(reference.features(), 0.5);
  for (Index j = 0; j < room.size(); ++j) {
    if (!reference.is_binary[static_cast<std::size_t>(j)]) continue;
    const double high =
        std::clamp((local.mean[j] - reference.least[j]) / reference.range[j], 0.0, 1.0);
    room[j] = reference.weights[j] < 0.0 ? high : 1.0 - high;
  }
  return room;
}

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
      wanted = std::max({kFirstRoundWeight * wanted, one_each,
                         std::min(kFewestInFirstRound * one_each, left / 2.0)});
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

    const Eigen::VectorXd misses = misses_of(contenders, history, execution);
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
    const Estimates estimates = estimate_all(history, execution);
    std::vector<Result> results =
        describe(estimates.sampled, z, shrunk_to_field(estimates.ranked), execution);
    for (std::size_t e = 0; e < results.size(); ++e) {
      Interval& score = results[e].score;
      score.value = std::clamp(estimates.ranked[e].value, score.lower, score.upper);
    }
    return results;
  }

 private:
  /// Intervals rest on the draws. The model ranks better, since most of its bias is shared.
  struct Estimates {
    std::vector<Estimate> sampled;
    std::vector<Estimate> ranked;
  };

  [[nodiscard]] std::size_t rounds() const {
    const double halvings = std::ceil(std::log2(static_cast<double>(settings().entities)));
    return static_cast<std::size_t>(std::clamp(halvings, 3.0, 5.0));
  }

  [[nodiscard]] Estimates estimate_all(const History& history, const Execution& execution) const {
    Estimates all{std::vector<Estimate>(history.size()), std::vector<Estimate>(history.size())};
    for_entities(history.size(), execution, [&](std::size_t e) {
      const Posterior posterior = posterior_for_any(history[e]);
      Estimate& ranked = all.ranked[e] = all.sampled[e] = sampled(posterior, history[e]);
      const double limit = kMostFromDraws * std::sqrt(ranked.variance());
      ranked.value += std::clamp(posterior.mean() - ranked.value, -limit, limit);
    });
    return all;
  }

  /// Of the leaders. Before any result, they are expected where the best of so many rows lies.
  [[nodiscard]] Eigen::VectorXd misses_of(const std::vector<std::size_t>& contenders,
                                          const History& history,
                                          const Execution& execution) const {
    const bool is_first = count_rounds(history) == 0;
    const Index top = (reference().rows() - 1) * std::ssize(history) / (std::ssize(history) + 1);
    const LocalModel& at_top = models().at(reference().levels[top]);
    std::vector<Eigen::VectorXd> each(std::min(contenders.size(), is_first ? 1 : kLeadersForDraw));
    for_entities(each.size(), execution, [&](std::size_t k) {
      const Runs& runs = history[contenders[k]];
      const LocalModel& local = is_first ? at_top : models().near(runs);
      each[k] = expected_misses(Posterior(Prior(reference(), local, Subject::kAny), runs));
    });
    Eigen::ArrayXd misses = Eigen::ArrayXd::Zero(reference().features());
    for (const Eigen::VectorXd& one : each)
      misses += one.array() / static_cast<double>(each.size());
    // Ranking gains from favouring the uncertain features more than Neyman's allocation does. The
    // mean is kept, since the rounds are weighted by these variances.
    const Eigen::ArrayXd shares = misses / reference().range.array().square();
    Eigen::ArrayXd emphasis = shares.sqrt();
    if (is_first) emphasis *= room_to_gain(reference(), at_top) + kLeastRoom;
    return misses * emphasis * (shares.mean() / (shares * emphasis).mean());
  }

  /// Those that go on, best first. Their number falls geometrically from all to three. One whose
  /// runs have all failed is not judged by that, and goes on too.
  [[nodiscard]] std::vector<std::size_t> leaders(const History& history, std::size_t round,
                                                 const Execution& execution) const {
    const std::vector<Estimate> estimates = estimate_all(history, execution).ranked;
    std::vector<std::size_t> order(history.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    const auto unknown = std::stable_partition(
        order.begin(), order.end(), [&](auto e) { return !std::isnan(estimates[e].value); });
    std::stable_sort(order.begin(), unknown, [&](std::size_t a, std::size_t b) {
      return estimates[a].value > estimates[b].value;
    });
    const double progress = static_cast<double>(round) / static_cast<double>(rounds() - 1);
    const double most =
        kFinalists * std::pow(static_cast<double>(history.size()) / kFinalists, 1.0 - progress);
    std::vector<std::size_t> kept;
    for (auto e = order.begin(); e != unknown; ++e) {
      const double behind = lead(estimates[order[0]], estimates[*e]);
      const auto place = static_cast<double>(kept.size()) + 0.5;
      const double places = behind < kClose ? kPlacesIfClose * most : most;
      if (behind < kHopeless && place < places) kept.push_back(*e);
    }
    kept.insert(kept.end(), unknown, order.end());
    return kept;
  }
};

}  // namespace

std::unique_ptr<Procedure> make_best(const Table& table, const Settings& settings,
                                     const Execution& execution) {
  return std::make_unique<BestProcedure>(table, settings, execution);
}

}  // namespace skillinfer::assessment
