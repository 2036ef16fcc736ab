// latency [MODEL]...    Built by -DSKILLINFER_TESTS=ON.
// The latency of one step of the C++ Profile at 120 features, and of one adaptive prediction with
// each model file.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <numeric>
#include <random>
#include <skillinfer/adaptive.hpp>
#include <skillinfer/profile.hpp>
#include <string>
#include <vector>

#include "gaussian/model_reader.hpp"
#include "support/constants.hpp"

namespace {

constexpr std::size_t kRows = 1000;
constexpr std::size_t kFeatures = 120;

template <class Call>
double microseconds(Call call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

void report(const char* name, std::vector<double> times) {
  std::sort(times.begin(), times.end());
  std::printf("%-20s median %5.2f us, 99th percentile %5.2f us\n", name, times[times.size() / 2],
              times[times.size() * 99 / 100]);
}

void time_profile() {
  std::mt19937_64 engine(0);
  std::normal_distribution<double> normal;
  std::vector<double> table(kRows * kFeatures);
  double previous = 0.0;
  for (double& cell : table) cell = previous = 0.8 * previous + normal(engine);
  const skillinfer::Gaussian model = skillinfer::fit({table.data(), kRows, kFeatures});

  skillinfer::Profile profile(model);
  std::vector<double> suggesting;
  std::vector<double> observing;
  for (std::size_t row = 0; row < kRows; ++row) {
    profile.reset();
    for (int step = 0; step < 36; ++step) {
      std::size_t next = 0;
      suggesting.push_back(microseconds([&] { next = profile.suggest().value_or(0); }));
      observing.push_back(
          microseconds([&] { profile.observe(next, table[row * kFeatures + next]); }));
    }
  }
  report("observe and predict", observing);
  report("suggest", suggesting);
}

/// Each entity is a row of the model's table, and gives a new draw of its features.
void time_adaptive(const char* path) {
  const auto start = std::chrono::steady_clock::now();
  const skillinfer::AdaptiveModel model(path);
  const std::chrono::duration<double, std::milli> loading =
      std::chrono::steady_clock::now() - start;
  const std::size_t size = model.features().size();
  const std::vector<double> cells = skillinfer::ModelReader(path).rows("table", size);
  const skillinfer::ConstMatrix table{cells.data(), cells.size() / size, size};
  std::printf("%s: %zu x %zu, %s in %.0f ms\n", path, table.rows, size,
              model.was_fitted_on_load() ? "fitted" : "loaded", loading.count());

  skillinfer::AdaptivePredictor predictor(model);
  std::mt19937_64 engine(0);
  std::vector<std::size_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  for (const std::size_t count : {std::min<std::size_t>(10, size), size * 3 / 10}) {
    std::vector<double> times;
    for (std::size_t trial = 0; trial < kRows; ++trial) {
      std::shuffle(order.begin(), order.end(), engine);
      const auto truth = table.row(engine() % table.rows);
      std::vector observed(size, skillinfer::kNaN);
      for (const std::size_t j : std::span(order).first(count)) observed[j] = truth[j];
      times.push_back(microseconds([&] { static_cast<void>(predictor.predict(observed)); }));
    }
    report(("adaptive, " + std::to_string(count) + " given").c_str(), times);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  time_profile();
  for (int i = 1; i < argc; ++i) time_adaptive(argv[i]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
