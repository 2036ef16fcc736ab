#include <algorithm>
#include <skillinfer/model_file.hpp>
#include <skillinfer/profile.hpp>
#include <skillinfer/selection.hpp>
#include <stdexcept>

#include "model_writer.hpp"

using namespace skillinfer;
using namespace test;

namespace {

bool all_near(std::span<const double> a, std::span<const double> b, double tolerance = 1e-8) {
  return std::ranges::equal(a, b, [&](double x, double y) { return near(x, y, tolerance); });
}

Gaussian without_matrix(Gaussian model) {
  model.covariance = {};
  return model;
}

void check_against_the_matrix(double holes, Estimator estimator) {
  constexpr std::size_t kSize = 1003;
  Table table = random_table(9, kSize, holes);
  for (std::size_t i = 0; i < table.rows; ++i) table.view()(i, 1) = 2.0;
  const Gaussian dense = fit(table.view(), {estimator});
  const Gaussian compact = without_matrix(dense);
  CHECK(dense.covariance.size() == kSize * kSize && GaussianView(compact).is_low_rank());
  const Gaussian threaded = fit(table.view(), {.estimator = estimator, .dense = false}, {3});
  CHECK(threaded.covariance.empty() && threaded.low_rank.factor == dense.low_rank.factor);
  std::vector<double> noise = default_noise(compact);
  CHECK(all_near(noise, default_noise(dense)));
  noise[2] = 0.0;

  Profile expected(dense, {.noise = noise});
  Profile profile(compact, {.noise = noise});
  Table observed(1, kSize);
  std::ranges::fill(observed.cells, kHole);
  Table mean = observed;
  Table std = observed;
  for (std::size_t j = 0; j < 12; ++j) {
    observed.cells[j] = 4.0 + 0.3 * static_cast<double>(j);
    for (Profile* each : {&expected, &profile}) each->observe(j, observed.cells[j]);
    condition(compact, observed.view(), noise, mean.view(), std.view());
    CHECK(all_near(profile.mean(), expected.mean()) && all_near(profile.std(), expected.std()));
    CHECK(all_near(mean.cells, expected.mean()) && all_near(std.cells, expected.std()));
    CHECK(profile.suggest() == expected.suggest());
  }
  for (Profile* each : {&expected, &profile}) each->observe(3, 7.0, 0.4);  // a second measurement
  CHECK(all_near(profile.mean(), expected.mean()) && all_near(profile.std(), expected.std()));
  for (Profile* each : {&expected, &profile}) each->reset();
  CHECK(all_near(profile.std(), expected.std()) && profile.suggest() == expected.suggest());

  const SelectionOptions options{.count = 4, .noise = noise};
  const Plan plan = select({dense.covariance.data(), kSize, kSize}, options);
  CHECK(select(compact, options).features == plan.features);
  CHECK(all_near(select(compact, options).variance_left, plan.variance_left));
}

void check_above_the_matrix() {
  Table table = random_table(4, kMostDenseFeatures + 1);
  const Gaussian model = fit(table.view());
  CHECK(model.covariance.empty() && select(model, {.count = 2}).features.size() == 2);
  Profile profile(model);
  const double before = profile.std()[5];
  profile.observe(2, 9.0);
  CHECK(profile.std()[5] < before);
  CHECK(throws<std::invalid_argument>([&] { select(GaussianView(model).covariance, {}); }));
}

SavedModel reloaded(const Sections& sections, const LoadOptions& options = {}) {
  write_model("wide.skillinfer", sections);
  return load_model("wide.skillinfer", options);
}

void check_the_reader() {
  Sections sections{{"features", std::string("a\0b\0", 4)}, {"mean", bytes_of({1, 2})},
                    {"diagonal", bytes_of({10, 20})},       {"fit", bytes_of({0.5, 3, 1})},
                    {"table", bytes_of({3, kHole, -1, 8})}, {"row_weight", bytes_of({0.5})},
                    {"factor_rest", bytes_of({4, 5, 6})}};
  for (const char* name : {"inflation", "lower", "upper", "weights"})
    sections[name] = bytes_of({1, 1});
  const std::vector<double> factor{1, -1, 4, 5, 3, 6};
  CHECK(reloaded(sections).gaussian.low_rank.factor == factor);
  CHECK(reloaded(sections).gaussian.covariance == std::vector<double>{28, 26, 26, 90});
  CHECK(reloaded(sections, {.dense = false}).gaussian.covariance.empty());
  sections["factor_rest"] = bytes_of({4, 5});
  CHECK(throws<std::runtime_error>([&] { reloaded(sections); }));
  sections["factor"] = bytes_of(factor);
  CHECK(reloaded(sections).gaussian.low_rank.factor == factor);
}

}  // namespace

int main() {
  static_assert(is_wide(342, 2191) && !is_wide(84, 133) && !is_wide(1000, 1000));
  check_against_the_matrix(0.0, Estimator::kLedoitWolf);
  check_against_the_matrix(0.0, Estimator::kSample);
  check_against_the_matrix(0.1, Estimator::kLedoitWolf);
  check_above_the_matrix();
  check_the_reader();
}
