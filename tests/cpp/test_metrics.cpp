#include <skillinfer/metrics.hpp>
#include <stdexcept>

#include "check.hpp"

using namespace skillinfer;
using namespace test;

int main() {
  const std::vector truth{1.0, 1.0, kHole, 2.0, 3.0};
  const std::vector prediction{1.0, 2.0, 7.0, 3.0, 3.0};
  const Scores scores = score(truth, prediction);
  CHECK(near(scores.spearman_rho, 8.0 / 9.0) && near(scores.mse, 0.5) && near(scores.mae, 0.5));
  CHECK(std::isnan(scores.precision_at_5) && std::isnan(scores.crps));
  CHECK(throws<std::invalid_argument>([&] { score(truth, std::vector{1.0}); }));

  for (const double z : {0.0, 0.3, -1.7, 6.0, 50.0}) {
    const double root_pi = std::sqrt(std::acos(-1.0));
    const double density = std::exp(-z * z / 2) / root_pi / std::sqrt(2.0);
    const double crps = z * std::erf(z / std::sqrt(2.0)) + 2 * density - 1 / root_pi;
    CHECK(
        near(score(std::vector{2 * z}, std::vector{0.0}, std::vector{2.0}).crps, 2 * crps, 1e-13));
  }
  for (const std::size_t size : {6U, 96U, 97U, 1100U}) {
    Table rows = random_table(1, size);
    for (double& value : rows.cells) value = std::abs(std::round(value * 3));
    const Scores perfect = score(rows.cells, rows.cells, rows.cells);  // the three may alias
    CHECK(perfect.mse == 0.0 && perfect.calibration_coverage == 1.0);
    CHECK(near(perfect.spearman_rho, 1) && near(perfect.precision_at_5, 1) &&
          near(perfect.ndcg_at_5, 1));
  }
}
