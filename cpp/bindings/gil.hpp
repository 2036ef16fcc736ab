// Letting go of the GIL and taking it back, also while Python exits under a daemon thread.
#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <thread>

namespace skillinfer::bindings {

/// The thread waits for the process to end, with its stack and all that it owns in place.
[[noreturn]] inline void hang() {
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

/// Calls Python's C API, which may take the GIL and throws nothing. Once Python is exiting, older
/// versions end such a thread by unwinding it, which aborts in any destructor or catch (...).
/// This hangs it instead, as Python 3.14 does.
template <class Call>
auto or_hang(Call call) noexcept {
  try {
    return call();
  } catch (...) {
    hang();
  }
}

/// The GIL is released for as long as this lives, but for `check`.
class Released {
 public:
  Released() : may_outlive_python_(Py_IsInitialized() != 0) {
    // The time runs on from call to call, or a loop of short ones would never be checked.
    if (is_due()) check_holding();
    state_ = PyEval_SaveThread();
  }
  ~Released() { take(); }
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;

  /// Every 50 ms, runs Python's signal handlers and asks whether this thread's work is cancelled.
  void check() const {
    if (!is_due()) return;
    take();
    try {
      check_holding();
    } catch (...) {
      PyEval_SaveThread();
      throw;
    }
    PyEval_SaveThread();
  }

 private:
  using Clock = std::chrono::steady_clock;

  static Clock::time_point& due() {
    thread_local Clock::time_point time;
    return time;
  }

  /// Never in a call made by the exit itself, which can no longer import.
  [[nodiscard]] bool is_due() const { return may_outlive_python_ && Clock::now() >= due(); }

  void take() const noexcept {
    // Off Linux the thread would end without unwinding, under workers that still use its stack.
    if (may_outlive_python_ && Py_IsInitialized() == 0) hang();
    or_hang([this] { PyEval_RestoreThread(state_); });
  }

  static void check_holding() {
    const bool is_interrupted = or_hang([] {
      if (PyErr_CheckSignals() != 0) return true;
      PyObject* threads = PyImport_ImportModule("skillinfer._support.threads");
      if (threads == nullptr) return true;
      PyObject* result = PyObject_CallMethod(threads, "raise_if_cancelled", nullptr);
      Py_DecRef(threads);
      Py_DecRef(result);
      return PyErr_Occurred() != nullptr;
    });
    due() = Clock::now() + std::chrono::milliseconds(50);
    if (is_interrupted) throw pybind11::error_already_set();
  }

  bool may_outlive_python_;
  PyThreadState* state_ = nullptr;
};

}  // namespace skillinfer::bindings
