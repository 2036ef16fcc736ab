// What the table's rows near one level say of each feature. A question that separates strong
// entities is a constant among weak ones, so no one line and variance serve at all levels.
#pragma once

#include <vector>

#include "assessment/reference.hpp"
#include "assessment/run.hpp"

namespace skillinfer::assessment {

/// A weighted regression of every feature on the level.
struct LocalModel {
  double knot = 0.0;
  /// They sum to 1, and `centre` is the level that they average to.
  Eigen::VectorXd row_weights;
  double centre = 0.0;
  Eigen::VectorXd mean;
  Eigen::VectorXd slope;
  /// About that line, with a floor.
  Eigen::VectorXd variance;
};

/// Local models at evenly spaced levels.
class LocalModels {
 public:
  /// `is_used` has a 1 for each row to learn from, and a 0 for each that is held out.
  LocalModels(const Reference& reference, const Eigen::VectorXd& is_used,
              const Execution& execution);

  [[nodiscard]] const LocalModel& at(double level) const;
  /// The one nearest to a rough estimate of the entity's level.
  [[nodiscard]] const LocalModel& near(const Runs& runs) const;
  [[nodiscard]] const Reference& reference() const { return reference_; }

 private:
  const Reference& reference_;
  std::vector<LocalModel> models_;
};

}  // namespace skillinfer::assessment
