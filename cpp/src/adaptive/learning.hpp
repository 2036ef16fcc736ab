// The adaptive method's fit, with the trials that it rests on.
#pragma once

#include "adaptive/trials.hpp"

namespace skillinfer::adaptive {

struct Learnt {
  State state;
  Trials trials;
};

/// `rows` are the table's, as `scale` reads them for training.
Learnt learn_from_trials(const Scale& scale, const RowMatrix& rows, const TrialPlan& plan,
                         const Execution& execution);

}  // namespace skillinfer::adaptive
