#include "adaptive/learning.hpp"

#include "adaptive/calibration.hpp"
#include "support/require.hpp"

namespace skillinfer::adaptive {

Learnt learn_from_trials(const Scale& scale, const RowMatrix& rows, const TrialPlan& plan,
                         const Execution& execution) {
  require(plan.groups.empty() || std::ssize(plan.groups) == rows.rows(),
          "groups needs a number for each row");
  State state = scale.size() > 0 ? fit_gaussians(scale, rows, execution) : State{};
  // Only the search for twins reads the filled rows.
  const RowMatrix filled = plan.groups.empty() && rows.hasNaN()
                               ? fill_holes(scale, rows, state, execution)
                               : RowMatrix();
  Trials trials = run_trials(scale, rows, filled.size() > 0 ? filled : rows, plan, execution);
  calibrate(trials, state);
  return {std::move(state), std::move(trials)};
}

}  // namespace skillinfer::adaptive
