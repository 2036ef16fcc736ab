// The adaptive method's state as Python holds it.
#pragma once

#include "adaptive/adaptive.hpp"
#include "arrays.hpp"

namespace skillinfer::bindings {

using DeclaredLevels = std::vector<std::vector<double>>;

inline py::tuple to_arrays(adaptive::State state) {
  return py::make_tuple(to_array(std::move(state.plain)), to_array(std::move(state.warped)),
                        to_array(std::move(state.calibration)), to_array(std::move(state.shape)),
                        to_array(std::move(state.twin_calibration)));
}

}  // namespace skillinfer::bindings
