// Per-call threads. Each task owns its output, so the thread count never changes a result.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

#include "skillinfer/execution.hpp"

namespace skillinfer {

inline void poll(const Execution& execution) {
  if (execution.poll) execution.poll();
}

/// One task. A long one polls the single-threaded execution that it is handed.
using Task = std::function<void(std::size_t index, const Execution& inner)>;

/// Runs tasks 0 to count - 1. Each thread calls make_task once, so a task may own scratch space.
void run_tasks(std::size_t count, const Execution& execution,
               const std::function<Task()>& make_task);

/// Calls body(scratch, begin, end) on consecutive blocks of items, with one Scratch per thread.
template <class MakeScratch, class Body>
void for_blocks(std::size_t items, std::size_t block, const Execution& execution,
                MakeScratch make_scratch, Body body) {
  run_tasks((items + block - 1) / block, execution, [&]() -> Task {
    return [&, scratch = make_scratch()](std::size_t index, const Execution&) mutable {
      body(scratch, index * block, std::min(items, (index + 1) * block));
    };
  });
}

/// Calls body(begin, end) on consecutive blocks of items.
template <class Body>
void for_blocks(std::size_t items, std::size_t block, const Execution& execution, Body body) {
  for_blocks(
      items, block, execution, [] { return 0; },
      [&](int, std::size_t begin, std::size_t end) { body(begin, end); });
}

/// Items per block, so that a block is worth a thread's start yet polls stay frequent.
inline std::size_t block_size(std::size_t operations_per_item) {
  constexpr std::size_t kOperationsPerBlock = 500'000;
  return std::max<std::size_t>(1, kOperationsPerBlock / (operations_per_item + 1));
}

}  // namespace skillinfer
