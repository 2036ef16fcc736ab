#include "adaptive/predictors/centred.hpp"

namespace skillinfer::adaptive {

void Scratch::reserve(std::size_t features, std::size_t neighbours, bool is_wide) {
  rows.reserve(neighbours);
  weights.resize(std::max(neighbours, kMostCentres));
  multiples.resize(std::max(neighbours, features));
  for (Vector* vector : {&gaps, &sum, &second_sum, &warped.values, &warped.noise_variances})
    vector->resize(features);
  if (is_wide) return;
  factor.reserve(features);
  slopes.reshape(features, features);
  for (Block* block : {&design, &distances, &votes, &vote_weights})
    block->reshape(neighbours, features);
  distances.reshape(features, kMostCentres);
}

void Scratch::list(Neighbours neighbours) {
  rows.resize(neighbours.size());
  for (std::size_t i = 0; i < rows.size(); ++i)
    rows[i] = static_cast<std::int32_t>(neighbours[i].row);
  weights.resize(rows.size());
}

void Scratch::factorise(const Block& matrix, const CentredObservation& observation,
                        const Execution& execution) {
  factor.take_system(matrix, observation.features);
  for (std::size_t k = 0; k < observation.size(); ++k)
    factor.system()(k, k) += observation.noise_variances[k];
  factor.factorise(execution);
}

}  // namespace skillinfer::adaptive
