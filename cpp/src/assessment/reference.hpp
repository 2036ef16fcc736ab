// The table as an assessment uses it: holes filled, and each row placed by its value of the target.
#pragma once

#include <cstdint>
#include <vector>

#include "assessment/clusters.hpp"
#include "assessment/table.hpp"
#include "linalg/dense.hpp"
#include "skillinfer/execution.hpp"

namespace skillinfer::assessment {

struct Reference {
  /// A longer table is thinned evenly along the target, keeping both its ends.
  static constexpr std::size_t kMostRows = 512;

  Reference(const Table& table, const Execution& execution);

  [[nodiscard]] Index features() const { return cells.rows(); }
  [[nodiscard]] Index rows() const { return cells.cols(); }

  Eigen::VectorXd weights;
  Eigen::VectorXd costs;
  /// Features × rows, the rows in ascending order of level.
  RowMatrix cells;
  /// Each row's value of the target, which is called its level.
  Eigen::VectorXd levels;
  double level_std = 0.0;
  std::vector<std::int64_t> groups;

  /// Each feature's least value and its range. One that does not vary borrows the median range.
  Eigen::VectorXd least;
  Eigen::VectorXd range;
  /// Whether a feature has at most two values, such as a question's right and wrong.
  std::vector<bool> is_binary;
  /// The variance that filling a feature's holes has taken out of it.
  Eigen::VectorXd lost_variance;
  /// The share of the target's weight that falls on holes.
  double missing_share = 0.0;
  /// The share of what the level leaves of a feature's variance that is taken to be its own.
  double shrinkage = 1.0;
  Clusters clusters;
};

}  // namespace skillinfer::assessment
