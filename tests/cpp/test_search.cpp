// Adaptive's lists of neighbours against a sort of all rows.
#include <algorithm>
#include <numeric>

#include "adaptive/predictors/posterior.hpp"
#include "adaptive/search.hpp"
#include "check.hpp"

using namespace skillinfer;
using namespace skillinfer::adaptive;

namespace {

// What 13 significant bits cannot tell apart.
constexpr double kResolution = 3e-4;

/// Whether the list has the right distances, and holds the nearest of the rows that have one.
bool is_nearest(Neighbours list, const std::vector<double>& distances, std::size_t size) {
  std::vector<double> sorted = distances;
  std::erase_if(sorted, [](double d) { return std::isnan(d); });
  std::sort(sorted.begin(), sorted.end());
  if (list.size() != std::min(size, sorted.size())) return false;
  std::vector<bool> is_listed(distances.size());
  for (std::size_t i = 0; i < list.size(); ++i) {
    const auto [distance, row] = list[i];
    if (is_listed[row] || !(std::abs(distance - distances[row]) <= 2e-5 * distance) ||
        std::abs(distance - sorted[i]) > kResolution * distance)
      return false;
    is_listed[row] = true;
  }
  return true;
}

void offer_all(NearestRows& nearest, const std::vector<double>& distances, std::size_t size) {
  nearest.reset(size, distances.size());
  for (std::size_t first = 0; first < distances.size(); first += single::kLanes) {
    std::array<float, single::kLanes> lanes{};
    std::uint32_t mask = 0;
    for (std::size_t i = 0; i < lanes.size() && first + i < distances.size(); ++i) {
      lanes[i] = static_cast<float>(distances[first + i]);
      mask |= (lanes[i] < nearest.bound() ? 1U : 0U) << i;
    }
    nearest.offer(lanes.data(), first, mask);
  }
  nearest.finish(0.0);
}

void check_selection(std::size_t count, std::size_t size, NearestRows& nearest) {
  std::vector<double> distances = test::random_table(count, 1).cells;
  for (double& distance : distances) distance = std::exp(distance);
  offer_all(nearest, distances, size);
  CHECK(is_nearest(nearest.list(), distances, size));

  // Each row is nearer than all before it.
  std::sort(distances.rbegin(), distances.rend());
  offer_all(nearest, distances, size);
  CHECK(is_nearest(nearest.list(), distances, size));

  // Of rows that are tied but for rounding, the earlier ones win.
  for (std::size_t i = 0; i < count; ++i)
    distances[i] = static_cast<double>(i * 7 % 5) * (1.0 + 2e-7 * static_cast<double>(i % 3));
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::stable_sort(order.begin(), order.end(),
                   [](auto a, auto b) { return a * 7 % 5 < b * 7 % 5; });
  offer_all(nearest, distances, size);
  CHECK(nearest.list().size() == std::min(size, count));
  for (std::size_t i = 0; i < nearest.list().size(); ++i) CHECK(nearest.list()[i].row == order[i]);
}

void check_search(std::size_t n_rows, std::size_t n_cols, double holes) {
  constexpr double kLeast = 1e-3;
  test::Table cells = test::random_table(n_rows, n_cols, holes);
  const ColumnSummary summary = summarize_columns(cells.view(), {});
  const std::vector lower(n_cols, -std::numeric_limits<double>::infinity());
  const std::vector upper(n_cols, std::numeric_limits<double>::infinity());
  const Scale scale(Table{cells.view(), summary, lower, upper}, {});
  const RowMatrix rows = scale.read_training(cells.view());
  const State state = fit_gaussians(scale, rows, {});
  const TrainingSet training(scale, rows, state, {});
  const RowMatrix& filled = training.plain.rows;

  RowArray row = RowArray::Constant(rows.cols(), test::kHole);
  for (Index j = 0; j < row.size(); j += 2) row[j] = 0.5 * (filled(0, j) + filled(1, j));
  Observation observation;
  observation.assign(row, RowArray::Constant(row.size(), 0.05));
  CentredObservation given;
  given.assign(observation, training.plain.mean);
  Scratch scratch;
  Posterior posterior;
  RowArray mean;
  RowArray unused;
  posterior.solve(training.centred, given, scratch, mean, unused, {});
  posterior.predict(training.centred, observation, given, scratch, mean);
  Vector metric;
  metric.resize(given.size());
  for (std::size_t k = 0; k < given.size(); ++k) metric[k] = 1.0F / static_cast<float>(k + 2);

  Search search;
  search.start(training, given, observation.split.hidden(), metric, kLeast);
  search.aim(posterior.alpha(), mean);
  for (const RowTile& tile : training.tiles) search.scan(tile);
  search.finish();

  const Gaussian prior{{state.plain.begin(), state.plain.begin() + rows.cols()},
                       {state.plain.begin() + rows.cols(), state.plain.end()},
                       {}};
  std::vector near(n_rows, test::kHole);
  std::vector wide = near;
  for (std::size_t i = 0; i < n_rows; ++i) {
    const auto x = filled.row(static_cast<Index>(i)).array();
    const std::span<const double> real = view_of(rows).row(i);
    if (as_eigen(real)(observation.split.hidden()).isNaN().all()) continue;
    const Gaussian holes_left =
        holes > 0.0 ? test::posterior(prior, real, std::vector(n_cols, 0.0)) : Gaussian{};
    near[i] = kLeast;
    for (std::size_t k = 0; k < given.size(); ++k) {
      const std::size_t j = given.feature(k);
      const double variance = std::isnan(real[j]) ? holes_left.covariance[j * (n_cols + 1)] : 0.0;
      near[i] += metric[k] * (std::pow(x[given.features[k]] - row.data()[j], 2) + variance);
    }
    wide[i] = near[i] + (x - mean).square().mean() / 2.0;
  }
  CHECK(is_nearest(search.near(), near, list_size(scale)));
  CHECK(is_nearest(search.wide(), wide, list_size(scale)));
}

}  // namespace

int main() {
  NearestRows nearest;
  for (const std::size_t count : {5000U, 1U, 17U, 64U, 77U, 141U, 1023U, 1024U, 1040U}) {
    for (const std::size_t size : {1U, 64U, 128U}) check_selection(count, size, nearest);
  }
  check_search(3000, 9, 0.0);
  check_search(200, 70, 0.0);
  check_search(7, 4, 0.0);
  check_search(400, 6, 0.5);
}
