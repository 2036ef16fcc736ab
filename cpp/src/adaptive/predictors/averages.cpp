#include "adaptive/predictors/averages.hpp"

#include <algorithm>
#include <cmath>

namespace skillinfer::adaptive {
namespace {

constexpr double kNegligibleWeight = 1e-9;

/// `weight_at` must not rise with the squared distance.
template <class Weight>
void weighted_average(const RowMatrix& rows, Neighbours neighbours, RowArray& mean,
                      Weight weight_at) {
  mean.setZero(rows.cols());
  double total = 0.0;
  for (const Neighbour& neighbour : neighbours) {
    const double weight = weight_at(neighbour.squared_distance);
    if (weight < kNegligibleWeight * total) break;
    mean += weight * rows.row(row_of(neighbour)).array();
    total += weight;
  }
  mean /= total;
}

}  // namespace

void nearest_ten(const RowMatrix& rows, Neighbours neighbours, double least_distance,
                 RowArray& mean) {
  const Neighbours ten = neighbours.first(std::min<std::size_t>(10, neighbours.size()));
  weighted_average(rows, ten, mean, [&](double distance) {
    return 1.0 / std::sqrt(std::max(distance - least_distance, 1e-14));
  });
}

void likelihood_average(const RowMatrix& rows, Neighbours neighbours, std::size_t n_observed,
                        double noise_distance, RowArray& mean) {
  const double sharpness = 0.5 * static_cast<double>(n_observed) / (noise_distance + 1e-12);
  // Relative to the nearest, so that the weights cannot all underflow.
  weighted_average(rows, neighbours, mean, [&](double distance) {
    return std::exp(sharpness * (neighbours.front().squared_distance - distance));
  });
}

}  // namespace skillinfer::adaptive
