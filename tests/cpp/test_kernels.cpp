// The kernels that only Python reaches, here so that the sanitizers and other CPUs run them too.
#include <algorithm>
#include <numeric>

#include "adaptive/forecast.hpp"
#include "check.hpp"
#include "neighbours/knn.hpp"
#include "support/draws.hpp"

using namespace skillinfer;
using namespace test;

namespace {

void check_nearest(std::size_t n_rows) {
  Table table = random_table(n_rows, 7);
  Table queries = random_table(40, 7, 0.3);
  const ColumnSummary summary = summarize_columns(table.view(), {});
  const std::vector weights(7, 1.0);
  const auto compare = [&](std::size_t query, std::span<const Neighbour> found) {
    std::vector<Neighbour> all;
    for (std::size_t i = 0; i < n_rows; ++i) {
      all.push_back({0.0, i});
      for (std::size_t j = 0; j < 7; ++j) {
        const double gap = table.view()(i, j) - queries.view()(query, j);
        all.back().squared_distance += std::isnan(gap) ? 0.0 : gap * gap;
      }
    }
    std::sort(all.begin(), all.end());
    CHECK(found.size() == std::min<std::size_t>(10, n_rows));
    for (std::size_t place = 0; place < found.size(); ++place)
      CHECK(found[place].row == all[place].row);
  };
  find_nearest({table.view(), summary, weights}, queries.view(), 10, compare, {.threads = 2});
}

double squared_error(const Table& prediction, const Table& hidden) {
  double sum = 0.0;
  for (std::size_t cell = 0; cell < hidden.cells.size(); ++cell) {
    if (!std::isnan(hidden.cells[cell]))
      sum += std::pow(prediction.cells[cell] - hidden.cells[cell], 2);
  }
  return sum;
}

void check_methods(double holes) {
  constexpr std::size_t kCols = 14;
  Table table = random_table(150, kCols, holes);
  for (std::size_t i = 0; i < table.rows; ++i)
    table.view()(i, 0) = std::round(table.view()(i, 0) / 2);
  const ConstMatrix training{table.cells.data(), 110, kCols};
  std::vector<std::int64_t> entities(40);
  std::vector<std::int64_t> columns(kCols);
  std::iota(entities.begin(), entities.end(), 110);
  std::iota(columns.begin(), columns.end(), 0);
  const std::vector noise(kCols, 0.1);
  Table observed(40, kCols);
  Table hidden = observed;
  Table mean = observed;
  Table scale = observed;
  const Execution two{.threads = 2};
  draw_observations(table.view(), {{}, entities, columns, std::vector<std::int64_t>(40, 5), noise},
                    observed.view(), hidden.view(), two);

  const ColumnSummary summary = summarize_columns(training, two);
  for (std::size_t cell = 0; cell < mean.cells.size(); ++cell)
    mean.cells[cell] = summary.mean[cell % kCols];
  const double prior_error = squared_error(mean, hidden);
  predict_from_neighbours({training, summary, std::vector(kCols, 1.0)}, observed.view(), 10,
                          mean.view(), two);
  CHECK(squared_error(mean, hidden) < 0.6 * prior_error);

  const std::vector lower(kCols, -20.0);
  const std::vector upper(kCols, 30.0);
  const adaptive::Table known{training, summary, lower, upper};
  const adaptive::Model model(known, adaptive::learn(known, {}, 0, two), two);
  model.predict(observed.view(), noise, mean.view(), scale.view(), two);
  CHECK(squared_error(mean, hidden) < 0.5 * prior_error);
  std::vector<Table> scores(3, observed);
  adaptive::Forecast(model, observed.view(), mean.view(), scale.view())
      .score(hidden.view(), {scores[0].view(), scores[1].view(), scores[2].view()}, two);
  const auto count = [&](double value) {
    return std::count(scores[0].cells.begin(), scores[0].cells.end(), value);
  };
  CHECK(count(1.0) > 4 * count(0.0) && count(0.0) > 0);
  Table correlation(kCols, kCols);
  for (const auto& row : {std::vector(kCols, kHole), std::vector(kCols, 3.0)}) {
    model.predict({row.data(), 1, kCols}, noise, {mean.cells.data(), 1, kCols},
                  {scale.cells.data(), 1, kCols}, two);
    model.correlation(row, noise, correlation.view(), two);
    CHECK(std::all_of(correlation.cells.begin(), correlation.cells.end(),
                      [](double r) { return std::abs(r) <= 1.0; }));
  }
}

}  // namespace

int main() {
  for (const std::size_t rows : {3U, 48U, 49U, 3500U}) check_nearest(rows);
  check_methods(0.0);
  check_methods(0.2);
}
