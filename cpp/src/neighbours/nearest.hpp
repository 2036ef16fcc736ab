// Exact nearest rows of a complete table, over the features that a query has observed.
#pragma once

#include <functional>
#include <span>

#include "support/columns.hpp"

namespace skillinfer {

struct Neighbour {
  double squared_distance;
  std::size_t row;

  /// Nearest first; of two equally near rows, the earlier.
  bool operator<(const Neighbour& other) const {
    return squared_distance < other.squared_distance ||
           (squared_distance == other.squared_distance && row < other.row);
  }
};

/// Rows to search. A difference in column j counts as weights[j] times that difference; columns
/// that do not vary never count.
struct SearchTable {
  ConstMatrix rows;
  const ColumnSummary& summary;
  std::span<const double> weights;

  [[nodiscard]] bool counts(std::size_t column) const {
    return summary.varies(column) && weights[column] > 0.0;
  }
};

/// Receives a query's neighbours, nearest first: none if it has no column that counts.
using NeighbourSink = std::function<void(std::size_t query, std::span<const Neighbour>)>;

/// Calls `sink` once for each query, from any thread. Memory does not grow with the queries.
void find_nearest(const SearchTable& table, ConstMatrix queries, std::size_t k,
                  const NeighbourSink& sink, const Execution& execution);

}  // namespace skillinfer
