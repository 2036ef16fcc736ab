// How a long call runs: its threads, and how to stop it.
#pragma once

#include <functional>

namespace skillinfer {

/// It is read only during the call that takes it. The default uses the caller's thread alone.
struct Execution {
  /// The most threads to use, the caller's included; under 1 counts as 1. The others start and end
  /// with the call. Results are bit-identical for any count.
  int threads = 1;
  /// Called often, on the calling thread only; may be empty. An exception that it throws ends the
  /// call, and reaches the caller once the other threads have stopped.
  std::function<void()> poll{};
};

}  // namespace skillinfer
