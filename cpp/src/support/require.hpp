// Argument checks.
#pragma once

#include <stdexcept>

namespace skillinfer {

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

template <class A, class B>
bool same_shape(const A& a, const B& b) {
  return a.rows == b.rows && a.cols == b.cols;
}

}  // namespace skillinfer
