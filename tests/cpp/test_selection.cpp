#include <skillinfer/selection.hpp>
#include <stdexcept>

#include "check.hpp"

using namespace skillinfer;
using namespace test;

int main() {
  constexpr std::size_t kSize = 9;
  const Gaussian model = fit(random_table(20, kSize).view());
  const ConstMatrix covariance = GaussianView(model).covariance;
  const auto noise = default_noise(model);
  const auto trace_after = [&](const std::vector<std::size_t>& features) {
    std::vector row(kSize, kHole);
    for (const std::size_t j : features) row[j] = 0.0;
    const Gaussian after = posterior(model, row, noise);
    double trace = 0.0;
    for (std::size_t j = 0; j < kSize; ++j) trace += after.covariance[j * kSize + j];
    return trace;
  };
  double best = trace_after({});
  for (std::size_t a = 0; a < kSize; ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      for (std::size_t c = 0; c < b; ++c) best = std::min(best, trace_after({a, b, c}));
    }
  }
  const Plan plan = select(covariance, {.count = 3, .noise = noise});
  CHECK(near(trace_after(plan.features), best));
  CHECK(near(plan.variance_left.back(), best / trace_after({})));

  // The options' arrays may alias each other.
  const std::vector<std::size_t> some{2, 5, 6, 8};
  const auto plan_for = [&](const auto& required, const auto& costs, const auto& weights) {
    return select(covariance, {.count = 3,
                               .budget = 9.0,
                               .costs = costs,
                               .candidates = some,
                               .required = std::span(required).first(1),
                               .noise = noise,
                               .weights = weights})
        .variance_left;
  };
  CHECK(plan_for(some, noise, noise) ==
        plan_for(std::vector<std::size_t>{2}, default_noise(model), default_noise(model)));

  std::vector costs(kSize, kHole);
  costs[4] = 1.0;
  costs[7] = 9.0;
  CHECK(select(covariance, {.budget = 5.0, .costs = costs}).features ==
        std::vector<std::size_t>{4});
  CHECK(throws<std::invalid_argument>([&] { select(covariance, {.budget = 5.0}); }));
}
