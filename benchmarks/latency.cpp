// The latency of one step of the C++ Profile at 120 features. Built by -DSKILLINFER_TESTS=ON.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <skillinfer/profile.hpp>
#include <vector>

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

}  // namespace

int main() {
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
