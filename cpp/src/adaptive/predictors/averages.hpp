// Two weighted averages of the neighbours' rows: mean = ∑ wᵢ xᵢ / ∑ wᵢ. The notation is in
// inputs.hpp. The sums stop at a weight below e⁻²⁰ of the first.
#pragma once

#include "adaptive/predictors/centred.hpp"

namespace skillinfer::adaptive {

/// The first ten neighbours, by inverse distance: wᵢ = 1 / √max(dᵢ − least_distance, 1e-14).
/// `least_distance` is the constant that the search added to every dᵢ.
void nearest_ten(const CentredTable& table, Neighbours neighbours, double least_distance,
                 Scratch& scratch, RowArray& mean);

/// Each neighbour by the likelihood that the query is that very row, seen through the noise, which
/// finds twins: wᵢ = exp(−k dᵢ / (2 (noise_distance + 1e-12))). `noise_distance` is what noise
/// alone adds to a dᵢ, on average.
void likelihood_average(const CentredTable& table, Neighbours neighbours, std::size_t n_observed,
                        double noise_distance, Scratch& scratch, RowArray& mean);

}  // namespace skillinfer::adaptive
