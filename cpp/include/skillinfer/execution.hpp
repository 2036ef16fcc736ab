// How a long call runs: its threads, and how to stop it.
#pragma once

#include <functional>

namespace skillinfer {

struct Execution {
  /// Threads that start and end with the call. Results are bit-identical for any count.
  int threads = 1;
  /// Called often, on the calling thread only. An exception that it throws ends the call.
  std::function<void()> poll{};
};

}  // namespace skillinfer
