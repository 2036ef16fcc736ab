// The random draws of an evaluation: splits, masks and noise.
#pragma once

#include <cstdint>
#include <span>

#include "skillinfer/execution.hpp"
#include "skillinfer/view.hpp"

namespace skillinfer {

/// With an entity's number, this is all that a draw depends on.
struct DrawKey {
  std::uint64_t seed = 0;
  std::uint64_t purpose = 0;
  std::uint64_t split = 0;
};

/// Fills `order` with a random permutation of 0 to size − 1.
void draw_permutation(DrawKey key, std::span<std::int64_t> order);

struct Reveal {
  DrawKey key;
  std::span<const std::int64_t> entities;    ///< rows of the table
  std::span<const std::int64_t> candidates;  ///< the columns that may be revealed
  std::span<const std::int64_t> counts;      ///< how many cells each entity reveals, at most
  std::span<const double> noise;             ///< a standard deviation for each column
};

/// Reveals random real cells of each entity, with Gaussian noise. `observed` gets those, `hidden`
/// the entity's other cells; the rest of both is NaN. A larger count reveals a superset.
void draw_observations(ConstMatrix table, const Reveal& reveal, Matrix observed, Matrix hidden,
                       const Execution& execution);

}  // namespace skillinfer
