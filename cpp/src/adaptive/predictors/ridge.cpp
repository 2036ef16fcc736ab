#include "adaptive/predictors/ridge.hpp"

#include "single/products.hpp"
#include "single/take.hpp"

namespace skillinfer::adaptive {
namespace {

using single::kLanes;

// The near regression's penalty is 1 at this many effective rows.
constexpr float kRowsForUnitPenalty = 20.0F;
constexpr float kWidePenalty = 0.3F;
constexpr float kWideGlobalShare = 0.3F;

/// Sets the scratch's weights to w, its design to the rows √wᵢ (xᵢ − c)[O], its gaps to y − c[O],
/// and its system to C[O, O]. Returns tr(C[O, O]) / k.
float take_moments(const CentredTable& table, Neighbours neighbours,
                   const CentredObservation& observation, Scratch& scratch) {
  scratch.list(neighbours);
  Vector& weights = scratch.weights;
  Block& design = scratch.design;
  take_cells(table.rows, scratch.rows, observation.features, design);
  for (std::size_t i = 0; i < neighbours.size(); ++i)
    weights[i] = static_cast<float>(neighbours[i].squared_distance);
  // These are the roots of the weights, until the design is scaled.
  weights.array() = (float{weights[0]} / weights.array()).max(1e-9F);
  weights.array() /= std::sqrt(single::dot(weights.data(), weights.data(), weights.stride()));

  // Measured from the nearest row, a feature on which all agree has a spread of exactly 0.
  float* gaps = scratch.gaps.resize(observation.size());
  for (std::size_t k = 0; k < design.stride(); k += kLanes) {
    const Pack nearest = Pack::at(design.row(0) + k);
    Pack centre = Pack::all(0.0F);
    for (std::size_t i = 1; i < design.rows(); ++i)
      centre =
          centre + Pack::all(weights[i] * weights[i]) * (Pack::at(design.row(i) + k) - nearest);
    for (std::size_t i = 0; i < design.rows(); ++i) {
      float* cells = design.row(i) + k;
      (Pack::all(weights[i]) * (Pack::at(cells) - nearest - centre)).store(cells);
    }
    (Pack::at(observation.values.data() + k) - nearest - centre).store(gaps + k);
  }
  weights.array() = weights.array().square();

  Block& system = scratch.factor.system();
  multiply_symmetric(design, design, system);
  float trace = 0.0F;
  for (std::size_t k = 0; k < system.rows(); ++k) trace += system(k, k);
  return trace / static_cast<float>(system.rows());
}

/// Turns the gaps into α = (system + R + ridge I)⁻¹ gaps, and writes c + C[:, O] α − μ to the sum.
/// That is a combination of the neighbours, whose weights are overwritten.
void regress(const CentredTable& table, const CentredObservation& observation, float ridge,
             Scratch& scratch, const Execution& execution) {
  for (std::size_t k = 0; k < observation.size(); ++k)
    scratch.factor.system()(k, k) += observation.noise_variances[k] + (ridge + 1e-10F);
  scratch.factor.factorise(execution);
  float* alpha = scratch.gaps.data();
  scratch.factor.solve_lower(alpha);
  scratch.factor.solve_upper(alpha);

  Vector& weights = scratch.weights;
  float* pulls = scratch.multiples.resize(weights.size());
  for (std::size_t i = 0; i < weights.size(); ++i)
    pulls[i] = single::dot(scratch.design.row(i), alpha, scratch.design.stride());
  auto pull = scratch.multiples.array();
  pull *= weights.array().sqrt();
  weights.array() = weights.array() * (1.0F - pull.sum()) + pull;
  combine_rows(table.rows, scratch.rows, weights.data(), scratch.sum.resize(table.rows.cols()));
}

}  // namespace

void near_ridge(const CentredTable& table, Neighbours neighbours,
                const CentredObservation& observation, Scratch& scratch, RowArray& mean,
                RowArray& variance, const Execution& execution) {
  const float mean_variance = take_moments(table, neighbours, observation, scratch);
  const float* weights = scratch.weights.data();
  float* centre = scratch.sum.resize(table.rows.cols());
  combine_rows(table.rows, scratch.rows, weights, centre);
  combine_squares(table.rows, scratch.rows, weights, centre,
                  scratch.second_sum.resize(table.rows.cols()));
  variance = scratch.second_sum.array().cast<double>();

  const float penalty =
      std::sqrt(kRowsForUnitPenalty * single::dot(weights, weights, scratch.weights.stride()));
  regress(table, observation, penalty * mean_variance, scratch, execution);
  table.uncentre(scratch.sum, mean);
}

void wide_ridge(const CentredTable& table, Neighbours neighbours,
                const CentredObservation& observation, Scratch& scratch, RowArray& mean,
                const Execution& execution) {
  const float mean_variance = take_moments(table, neighbours, observation, scratch);
  Block& global = scratch.slopes;
  take_cells(table.covariance, observation.features, observation.features, global);
  for (std::size_t a = 0; a < global.rows(); ++a) {
    float* local = scratch.factor.system().row(a);
    SKILLINFER_SHORT_LOOP
    for (std::size_t b = a - a % kLanes; b < global.stride(); b += kLanes)
      madd(Pack::all(kWideGlobalShare), Pack::at(global.row(a) + b), Pack::at(local + b))
          .store(local + b);
  }
  regress(table, observation, kWidePenalty * mean_variance, scratch, execution);
  combine_rows(table.covariance, observation.features, scratch.gaps.data(),
               scratch.second_sum.resize(table.rows.cols()));
  scratch.sum.array() += kWideGlobalShare * scratch.second_sum.array();
  table.uncentre(scratch.sum, mean);
}

}  // namespace skillinfer::adaptive
