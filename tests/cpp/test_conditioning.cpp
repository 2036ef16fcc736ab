#include <stdexcept>

#include "check.hpp"

using namespace skillinfer;
using namespace test;

namespace {

void check_batch(const Gaussian& model, Table batch) {
  const auto noise = default_noise(model);
  Table mean(batch.rows, batch.cols);
  Table std = mean;
  condition(model, batch.view(), noise, mean.view(), std.view(), {.threads = 3});
  for (std::size_t i = 0; i < batch.rows; i += 1 + batch.rows / 10) {
    CHECK(agrees(mean.view().row(i), std.view().row(i),
                 posterior(model, batch.view().row(i), noise)));
  }
}

}  // namespace

int main() {
  for (const std::size_t size : {1U, 3U, 12U, 13U, 37U, 150U}) {
    const Gaussian model = fit(random_table(60, size).view());
    for (const double hidden : {0.0, 0.1, 0.7, 1.0})
      check_batch(model, random_table(30, size, hidden));
  }
  const Gaussian model = fit(random_table(60, 50, 0.2).view());
  Table shared = random_table(3001, 50);
  for (std::size_t cell = 0; cell < shared.cells.size(); cell += 2) shared.cells[cell] = kHole;
  check_batch(model, shared);

  struct Stop : std::exception {};
  Table batch = random_table(400, 50, 0.5);
  Table out = batch;
  Table spread = batch;
  const auto noise = default_noise(model);
  const Execution stopping{.threads = 2, .poll = [] { throw Stop{}; }};
  CHECK(throws<Stop>(
      [&] { condition(model, batch.view(), noise, out.view(), spread.view(), stopping); }));
  CHECK(throws<std::invalid_argument>(
      [&] { condition(model, batch.view(), {}, out.view(), spread.view()); }));
}
