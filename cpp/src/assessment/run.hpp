// One measurement of one entity, from the round that asks for it to its result.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "support/constants.hpp"

namespace skillinfer::assessment {

struct Run {
  std::size_t feature = 0;
  std::size_t round = 0;
  /// The chance that its round drew it; 0 if it was chosen.
  double inclusion = 0.0;
  /// The variance that its round's draw was expected to leave. It weighs the rounds.
  double draw_variance = 0.0;
  /// NaN while it is awaited, and if it failed.
  double value = kNaN;
  /// The value's standard error.
  double error = 0.0;

  [[nodiscard]] bool has_value() const { return !std::isnan(value); }
  [[nodiscard]] bool is_drawn() const { return inclusion > 0.0; }
};

/// An entity's runs, in the order of their rounds. No feature occurs twice.
using Runs = std::vector<Run>;

}  // namespace skillinfer::assessment
