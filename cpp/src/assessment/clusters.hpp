// Groups of features that behave alike in the table, such as the questions of one subject.
#pragma once

#include <array>
#include <vector>

#include "linalg/dense.hpp"
#include "skillinfer/execution.hpp"

namespace skillinfer::assessment {

struct Clusters {
  /// Several partitions, so that no one border counts for much.
  static constexpr std::size_t kPartitions = 2;

  /// Of all partitions together.
  Index count = 0;
  /// Each feature's cluster in each partition, numbered through all of them.
  std::vector<std::array<Index, kPartitions>> of_feature;
  /// The features by their first cluster and then by their mean, so that neighbours are alike.
  std::vector<Index> order;
};

/// k-means on each feature's mean and its loadings on the leading principal components.
/// `cells` is features × rows; `least` and `range` put each feature between 0 and 1.
Clusters find_clusters(const RowMatrix& cells, const Eigen::VectorXd& least,
                       const Eigen::VectorXd& range, const Execution& execution);

}  // namespace skillinfer::assessment
