#include "adaptive/folds.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "adaptive/twins.hpp"
#include "support/draws.hpp"

namespace skillinfer::adaptive {
namespace {

/// Each row's fold. Groups go, largest first, to the fold that is smallest.
std::vector<std::size_t> assign_folds(std::size_t rows, std::span<const std::int64_t> groups,
                                      std::uint64_t seed) {
  const bool has_groups =
      std::adjacent_find(groups.begin(), groups.end(), std::not_equal_to()) != groups.end();
  std::vector<std::size_t> folds(rows);
  std::vector<std::int64_t> order(rows);
  draw_permutation({seed, kFoldStream}, order);
  if (!has_groups) {
    for (std::size_t i = 0; i < rows; ++i) folds[i] = static_cast<std::size_t>(order[i]) % kFolds;
    return folds;
  }
  std::map<std::int64_t, std::vector<std::size_t>> members;
  for (std::size_t i = 0; i < rows; ++i) members[groups[i]].push_back(i);
  std::vector<const std::vector<std::size_t>*> by_size;
  by_size.reserve(members.size());
  for (const auto& entry : members) by_size.push_back(&entry.second);
  std::sort(by_size.begin(), by_size.end(), [&](const auto* a, const auto* b) {
    return std::pair(b->size(), order[a->front()]) < std::pair(a->size(), order[b->front()]);
  });
  std::array<std::size_t, kFolds> sizes{};
  for (const auto* group : by_size) {
    const auto fold =
        static_cast<std::size_t>(std::min_element(sizes.begin(), sizes.end()) - sizes.begin());
    sizes[fold] += group->size();
    for (const std::size_t row : *group) folds[row] = fold;
  }
  return folds;
}

/// The widest mean step between a discrete feature's levels; 0 if there is no such feature.
double resolution_of(const Scale& scale) {
  double widest = 0.0;
  for (Index j = 0; j < scale.size(); ++j) {
    const std::vector<double>& levels = scale.levels()[scale.column(j)].values;
    if (levels.empty()) continue;
    const double step = (levels.back() - levels.front()) / static_cast<double>(levels.size() - 1);
    widest = std::max(widest, step / std::abs(scale.unit(j)));
  }
  return widest;
}

}  // namespace

Folds make_folds(const Scale& scale, const RowMatrix& filled, std::vector<Index> usable,
                 double wanted, std::span<const std::int64_t> groups, std::uint64_t seed,
                 const Execution& execution) {
  Folds folds{assign_folds(view_of(filled).rows, groups, seed), {}, std::move(usable), 1.0};
  if (!groups.empty()) return folds;
  std::vector<std::size_t>& of_row = folds.of_row;
  std::vector<Index>& tested = folds.tested;
  folds.splitting_twins = of_row;

  // Each fold costs a fit, so a long table uses only as many as its trials need. Groups differ too
  // much for that.
  const double folds_needed = wanted * kFolds / static_cast<double>(tested.size());
  std::erase_if(
      tested, [&](Index row) { return static_cast<double>(of_row.begin()[row]) >= folds_needed; });
  // Each tested row costs a search for its twins.
  if (static_cast<double>(tested.size()) > 2.0 * wanted) {
    std::vector<std::int64_t> order(tested.size());
    draw_permutation({seed, kPoolStream}, order);
    order.resize(static_cast<std::size_t>(wanted));
    for (std::int64_t& place : order) place = tested.begin()[place];
    tested.assign(order.begin(), order.end());
  }
  if (tested.empty()) return folds;

  // A set of twins joins the fold of its first tested row.
  const std::vector<Index> first = find_twins(filled, tested, resolution_of(scale), execution);
  std::map<Index, std::size_t> fold_of_set;
  for (const Index row : tested) fold_of_set.emplace(first.begin()[row], of_row.begin()[row]);
  for (std::size_t row = 0; row < first.size(); ++row) {
    const auto set = fold_of_set.find(first[row]);
    if (set != fold_of_set.end()) of_row[row] = set->second;
  }
  folds.distinct_share =
      static_cast<double>(fold_of_set.size()) / static_cast<double>(tested.size());
  return folds;
}

}  // namespace skillinfer::adaptive
