#include <algorithm>
#include <skillinfer/profile.hpp>
#include <skillinfer/selection.hpp>
#include <stdexcept>
#include <thread>

#include "allocations.hpp"
#include "check.hpp"

using namespace skillinfer;
using namespace test;

namespace {

/// Two rounds of up to nine suggested values, with a reset before each. Writes them to `row`.
void take_steps(Profile& profile, std::span<const double> truth, std::span<double> row) {
  for (int round = 0; round < 2; ++round) {
    profile.reset();
    for (int step = 0; step < 9; ++step) {
      if (const auto next = profile.suggest()) profile.observe(*next, row[*next] = truth[*next]);
    }
  }
}

void check_steps(const Gaussian& model, std::span<const double> truth) {
  Profile profile(model);
  std::vector row(truth.size(), kHole);
  take_steps(profile, truth, row);
  CHECK(agrees(profile.mean(), profile.std(), posterior(model, row, default_noise(model))));
  CHECK(profile.suggest().has_value() == (truth.size() > 9));
}

void check_no_allocation(Table table) {
  const Gaussian model = fit(table.view(), {.dense = false});
  std::vector row(table.cols, kHole);
  const std::size_t at_start = allocations();
  Profile profile(model);
  const std::size_t before = allocations();
  CHECK(before > at_start);  // the counter works
  take_steps(profile, table.view().row(0), row);
  CHECK(allocations() == before);
}

void check_what_is_owned(const Gaussian& model) {
  std::vector options(model.mean.size(), 0.5);
  const std::vector kept = options;
  Profile profile(model, {.noise = options, .weights = options});
  Profile expected(model, {.noise = kept, .weights = kept});
  std::ranges::fill(options, 0.0);
  const auto mean = profile.mean();  // taken before the observation, which it follows
  for (Profile* each : {&profile, &expected}) each->observe(0, 9.0);
  CHECK(std::ranges::equal(mean, expected.mean()) && profile.suggest() == expected.suggest());
}

}  // namespace

int main() {
  for (const std::size_t size : {1U, 6U, 13U, 120U}) {
    const Gaussian model = fit(random_table(200, size, size == 13 ? 0.3 : 0.0).view());
    Table entities = random_table(4, size);
    std::vector<std::thread> threads;
    threads.reserve(entities.rows);
    for (std::size_t i = 0; i < entities.rows; ++i) {
      threads.emplace_back([&, i] { check_steps(model, entities.view().row(i)); });
    }
    for (auto& thread : threads) thread.join();
    check_no_allocation(random_table(200, size));
  }
  check_no_allocation(random_table(9, 1003));  // in low-rank form

  const Gaussian model = fit(random_table(200, 22).view());
  check_what_is_owned(model);
  const auto noise = default_noise(model);
  Profile profile(model);
  std::vector row(22, kHole);
  for (int step = 0; step < 6; ++step) {
    const Gaussian now = posterior(model, row, noise);
    const std::size_t best =
        select(GaussianView(now).covariance, {.count = 1, .noise = noise}).features[0];
    CHECK(profile.suggest() == best);
    profile.observe(best, row[best] = 4.0);
  }
  CHECK(throws<std::invalid_argument>([&] { profile.observe(22, 1.0); }));
  CHECK(throws<std::invalid_argument>([&] { profile.observe(0, kHole); }));
}
