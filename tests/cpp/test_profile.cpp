#include <atomic>
#include <new>
#include <skillinfer/profile.hpp>
#include <skillinfer/selection.hpp>
#include <stdexcept>
#include <thread>

#include "check.hpp"

using namespace skillinfer;
using namespace test;

namespace {

// Atomic, since a compiler may assume that new changes no ordinary variable.
thread_local std::atomic<std::size_t> allocations = 0;

void check_steps(const Gaussian& model, std::span<const double> truth) {
  const auto noise = default_noise(model);
  const std::size_t at_start = allocations;
  Profile profile(model);
  CHECK(allocations > at_start);  // the counter works
  std::vector row(truth.size(), kHole);
  const std::size_t before = allocations;
  for (int round = 0; round < 2; ++round) {
    profile.reset();
    for (int step = 0; step < 9; ++step) {
      if (const auto next = profile.suggest()) profile.observe(*next, row[*next] = truth[*next]);
    }
  }
  const auto mean = profile.mean();
  const auto std = profile.std();
  CHECK(allocations == before);
  CHECK(agrees(mean, std, posterior(model, row, noise)));
  CHECK(profile.suggest().has_value() == (truth.size() > 9));
}

}  // namespace

// Not inlined, or the compiler takes the pairing of new with free for a mistake.
[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size + 1)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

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
  }

  const Gaussian model = fit(random_table(200, 22).view());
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
