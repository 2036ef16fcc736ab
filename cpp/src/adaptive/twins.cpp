#include "adaptive/twins.hpp"

#include <algorithm>
#include <numeric>

#include "neighbours/nearest.hpp"

namespace skillinfer::adaptive {
namespace {

constexpr double kTwinGap = 2.5;

/// How many of a row's nearest, itself included, are its twins.
std::size_t count_twins(std::span<const Neighbour> nearest, double resolution) {
  for (std::size_t count = nearest.size(); count-- > 2;) {
    const double inner = nearest[count - 1].squared_distance + resolution * resolution + 1e-12;
    if (nearest[count].squared_distance > kTwinGap * kTwinGap * inner) return count;
  }
  return 0;
}

}  // namespace

std::vector<Index> find_twins(const RowMatrix& rows, std::span<const Index> candidates,
                              double resolution, const Execution& execution) {
  const ColumnSummary summary = summarize_columns(view_of(rows), execution);
  const std::vector weights(view_of(rows).cols, 1.0);
  const RowMatrix queries = rows(candidates, kAll);
  // Twins are a small part of a table. A gap further out lies between clusters.
  const std::size_t searched = std::min(kMostTwins, view_of(rows).rows / 3) + 1;
  std::vector<std::vector<Neighbour>> twins(candidates.size());
  find_nearest(
      {view_of(rows), summary, weights}, view_of(queries), searched,
      [&](std::size_t query, std::span<const Neighbour> nearest) {
        const auto found = nearest.first(count_twins(nearest, resolution));
        twins[query].assign(found.begin(), found.end());
      },
      execution);

  std::vector<Index> first(view_of(rows).rows);
  std::iota(first.begin(), first.end(), Index{0});
  const auto root = [&](Index row) {
    while (first.begin()[row] != row) row = first.begin()[row];
    return row;
  };
  for (std::size_t query = 0; query < twins.size(); ++query) {
    for (const Neighbour& twin : twins[query]) {
      const Index a = root(candidates[query]);
      const Index b = root(static_cast<Index>(twin.row));
      first.begin()[std::max(a, b)] = std::min(a, b);
    }
  }
  for (Index& row : first) row = root(row);
  return first;
}

}  // namespace skillinfer::adaptive
