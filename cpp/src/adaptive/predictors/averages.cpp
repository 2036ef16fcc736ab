#include "adaptive/predictors/averages.hpp"

#include <algorithm>
#include <cmath>

#include "single/products.hpp"

namespace skillinfer::adaptive {
namespace {

constexpr double kNegligibleLogWeight = -20.0;

/// Of the scratch's rows, by its weights.
void weighted_average(const CentredTable& table, Scratch& scratch, RowArray& mean) {
  scratch.weights.array() /= scratch.weights.array().sum();
  combine_rows(table.rows, scratch.rows, scratch.weights.data(),
               scratch.sum.resize(table.rows.cols()));
  table.uncentre(scratch.sum, mean);
}

}  // namespace

void nearest_ten(const CentredTable& table, Neighbours neighbours, double least_distance,
                 Scratch& scratch, RowArray& mean) {
  scratch.list(neighbours.first(std::min<std::size_t>(10, neighbours.size())));
  for (std::size_t i = 0; i < scratch.rows.size(); ++i) {
    const double distance = std::max(neighbours[i].squared_distance - least_distance, 1e-14);
    scratch.weights[i] = 1.0F / std::sqrt(static_cast<float>(distance));
  }
  weighted_average(table, scratch, mean);
}

void likelihood_average(const CentredTable& table, Neighbours neighbours, std::size_t n_observed,
                        double noise_distance, Scratch& scratch, RowArray& mean) {
  const double sharpness = 0.5 * static_cast<double>(n_observed) / (noise_distance + 1e-12);
  // Relative to the nearest, so that the weights cannot all underflow.
  const auto log_weight = [&](const Neighbour& neighbour) {
    return sharpness * (neighbours.front().squared_distance - neighbour.squared_distance);
  };
  const auto end = std::partition_point(
      neighbours.begin(), neighbours.end(),
      [&](const auto& each) { return log_weight(each) > kNegligibleLogWeight; });
  scratch.list({neighbours.begin(), end});
  for (std::size_t i = 0; i < scratch.rows.size(); ++i)
    scratch.weights[i] = std::exp(static_cast<float>(log_weight(neighbours[i])));
  weighted_average(table, scratch, mean);
}

}  // namespace skillinfer::adaptive
