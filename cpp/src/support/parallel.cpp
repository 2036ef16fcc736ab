#include "support/parallel.hpp"

#include <atomic>
#include <cfenv>
#include <chrono>
#include <exception>
#include <future>
#include <vector>

namespace skillinfer {
namespace {

/// Unwinds a task after another thread has failed.
struct Abandoned : std::exception {};

}  // namespace

void run_tasks(std::size_t count, const Execution& execution,
               const std::function<Task()>& make_task) {
  if (count == 0) return;
  std::atomic<std::size_t> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr first_error;

  const auto guarded = [&](const auto& work) {
    try {
      work();
    } catch (...) {
      if (!failed.exchange(true)) first_error = std::current_exception();
    }
  };
  const auto threads = std::min(count, static_cast<std::size_t>(std::max(1, execution.threads)));
  // On Windows a new thread does not inherit this, and mingw-w64's exp would round otherwise there.
  std::fenv_t environment{};
  if (threads > 1) std::fegetenv(&environment);
  const auto drain = [&](bool is_caller) {
    if (!is_caller) std::fesetenv(&environment);
    guarded([&] {
      const Execution inner{1, [&failed, &execution, is_caller] {
                              if (failed) throw Abandoned{};
                              if (is_caller) poll(execution);
                            }};
      const Task task = make_task();
      for (std::size_t index = next++; index < count; index = next++) {
        poll(inner);
        task(index, inner);
      }
    });
  };

  std::vector<std::future<void>> workers;
  guarded([&] {
    while (workers.size() + 1 < threads) {
      workers.push_back(std::async(std::launch::async, drain, false));
    }
  });
  drain(true);
  for (auto& worker : workers) {
    while (worker.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
      if (!failed) guarded([&] { poll(execution); });
    }
  }
  if (first_error) std::rethrow_exception(first_error);
}

}  // namespace skillinfer
