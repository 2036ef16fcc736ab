// Prediction from the nearest training rows.
#pragma once

#include "neighbours/nearest.hpp"

namespace skillinfer {

/// Predicts each hidden cell from the k nearest rows that have it, weighted by inverse distance,
/// or by the column's mean where there is none. Observed cells are returned as given.
///
/// With holes, a squared distance is the mean over the features that both rows have; a row that
/// shares none is no neighbour.
void predict_from_neighbours(const SearchTable& table, ConstMatrix observed, std::size_t k,
                             Matrix prediction, const Execution& execution);

}  // namespace skillinfer
