#include <stdexcept>

#include "check.hpp"

using namespace skillinfer;
using namespace test;

int main() {
  Table table = random_table(300, 27);
  const Gaussian sample = fit(table.view(), {.estimator = Estimator::kSample});
  for (std::size_t a = 0; a < table.cols; ++a) {
    for (std::size_t b = 0; b < table.cols; ++b) {
      double sum = 0.0;
      for (std::size_t i = 0; i < table.rows; ++i) {
        sum += (table.view()(i, a) - sample.mean[a]) * (table.view()(i, b) - sample.mean[b]);
      }
      CHECK(near(sample.covariance[a * table.cols + b], sum / 299.0));
    }
  }

  // The true covariance of the first two columns is 1 × 2, and their mean is 5.
  for (const double holes : {0.0, 0.5}) {
    Table large = holes > 0.0 ? random_table(3000, 14, holes) : random_table(6000, 130);
    const Gaussian alone = fit(large.view());
    CHECK(alone.converged && (alone.iterations > 0) == (holes > 0.0));
    CHECK(near(alone.covariance[1], 2.0, 0.08) && near(alone.mean[0], 5.0, 0.02));
    CHECK(fit(large.view(), {}, {.threads = 3}).covariance == alone.covariance);
  }
  CHECK(!fit(random_table(40, 9, 0.5).view(), {.max_iterations = 1}).converged);

  table.cells[5] = std::numeric_limits<double>::infinity();
  CHECK(throws<std::invalid_argument>([&] { fit(table.view()); }));
  CHECK(throws<std::invalid_argument>([] { fit({}); }));
}
