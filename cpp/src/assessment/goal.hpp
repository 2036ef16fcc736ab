// What the three goals share.
#pragma once

#include "assessment/estimate.hpp"
#include "assessment/picking.hpp"
#include "assessment/procedure.hpp"
#include "support/parallel.hpp"

namespace skillinfer::assessment {

/// The first part of the key of each kind of draw.
enum Stream : std::uint8_t { kOwnDraws, kCommonDraws, kTrialDraws, kFoldDraws, kRankDraws };

class GoalProcedure : public Procedure {
 public:
  GoalProcedure(const Table& table, Settings settings, const Execution& execution);

 protected:
  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const Reference& reference() const { return reference_; }
  [[nodiscard]] const LocalModels& models() const { return models_; }
  /// The mean cost of the target's features that can be run, and their number.
  [[nodiscard]] double usual_cost() const { return usual_cost_; }
  [[nodiscard]] double target_size() const { return target_size_; }
  /// An equal part of the budget. A dearer feature is never run.
  [[nodiscard]] double share() const { return share_; }

  [[nodiscard]] double budget_left(const History& history) const;
  [[nodiscard]] Posterior posterior_for_any(const Runs& runs) const;
  /// The estimate that holds for any entity.
  [[nodiscard]] Estimate sampled(const Posterior& posterior, const Runs& runs) const;
  [[nodiscard]] Estimate sampled(const Runs& runs) const {
    return sampled(posterior_for_any(runs), runs);
  }
  /// Whether a level lies among the table's outermost rows or beyond, or may by this margin.
  [[nodiscard]] bool is_past_edge(double level, double margin = 0.0) const;
  /// The scores at z standard deviations, whether each is past the edge, and the chances.
  [[nodiscard]] std::vector<Result> describe(const std::vector<Estimate>& estimates,
                                             const std::vector<double>& z,
                                             const std::vector<Estimate>& for_ranking,
                                             const Execution& execution) const;

 private:
  Settings settings_;
  Reference reference_;
  LocalModels models_;
  double share_;
  double usual_cost_ = 0.0;
  double target_size_ = 0.0;
};

/// How many rounds have been asked for.
std::size_t count_rounds(const History& history);

Interval interval_of(const Estimate& estimate, double z);

/// The z that holds at `level` for all of `looks` looks together, at the last one in `runs`.
double bound_for_looks(const Runs& runs, std::size_t looks, double level);

/// Calls body(entity) for each entity, on any thread.
template <class Body>
void for_entities(std::size_t count, const Execution& execution, Body body) {
  for_blocks(count, 1, execution, [&](std::size_t entity, std::size_t) { body(entity); });
}

std::unique_ptr<Procedure> make_score(const Table&, const Settings&, const Execution&);
std::unique_ptr<Procedure> make_best(const Table&, const Settings&, const Execution&);
std::unique_ptr<Procedure> make_gap(const Table&, const Settings&, const Execution&);

}  // namespace skillinfer::assessment
