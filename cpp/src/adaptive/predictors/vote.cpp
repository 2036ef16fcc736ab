#include "adaptive/predictors/vote.hpp"

#include <algorithm>

#include "single/products.hpp"
#include "single/take.hpp"

namespace skillinfer::adaptive {
namespace {

using single::kLanes;

// How far a vote moves along the regression.
constexpr float kVoteStep = 0.65F;
// Added to a voter's standardised squared distance.
constexpr float kLeastVoteDistance = 0.02F;
// Keeps that distance's square finite.
constexpr float kMostVoteDistance = 1e12F;
// The weight of a vote from a filled cell, against one from a real cell.
constexpr float kFilledVote = 0.02F;

/// Returns the observation on the logit scale, and leaves its G in the scratch's slopes.
const CentredObservation& warp_and_solve(const CentredTable& table, const Logit& logit,
                                         const Observation& observation, Scratch& scratch,
                                         const Execution& execution) {
  CentredObservation& warped = scratch.warped;
  warped.resize(observation.features());
  for (std::size_t k = 0; k < warped.size(); ++k) {
    const Index j = warped.features[k];
    const double value = observation.values()[static_cast<Index>(k)];
    warped.set(k, logit.warp(j, value) - table.mean[j],
               observation.noise[j] * logit.warp_slope(j, value));
  }
  scratch.factorise(table.covariance, warped, execution);
  take_rows(table.covariance, warped.features, scratch.slopes);
  scratch.factor.solve_lower(scratch.slopes, execution);
  scratch.factor.solve_upper(scratch.slopes, execution);
  return warped;
}

/// Writes g to the scratch's design, (g² + σ²) / Σ[o, o] to its distances, and the Σ[o, o] to its
/// multiples.
void measure_gaps(const CentredTable& table, const CentredObservation& observation,
                  Scratch& scratch) {
  Block& gaps = scratch.design;
  take_cells(table.rows, scratch.rows, observation.features, gaps);
  scratch.distances.reshape(gaps.rows(), gaps.cols());
  float* variances = scratch.multiples.resize(observation.size());
  for (std::size_t k = 0; k < observation.size(); ++k)
    variances[k] = static_cast<float>(table.variances[observation.features[k]]);
  for (std::size_t k = 0; k < gaps.stride(); k += kLanes) {
    const Pack variance = max(Pack::at(variances + k), Pack::all(1e-6F));
    variance.store(variances + k);
    const Pack precision = Pack::all(1.0F) / variance;
    const Pack value = Pack::at(observation.values.data() + k);
    const Pack noise = Pack::at(observation.noise_variances.data() + k);
    for (std::size_t i = 0; i < gaps.rows(); ++i) {
      const Pack gap = value - Pack::at(gaps.row(i) + k);
      gap.store(gaps.row(i) + k);
      (madd(gap, gap, noise) * precision).store(scratch.distances.row(i) + k);
    }
  }
}

/// Writes r to the scratch's slopes, which may be `slopes`, and 1 / ∑ₒ r to its sum.
void weigh_features(const Block& slopes, Scratch& scratch) {
  Block& relevance = scratch.slopes;
  if (&relevance != &slopes) relevance.reshape(slopes.rows(), slopes.cols());
  for (std::size_t j = 0; j < slopes.stride(); j += kLanes) {
    Pack sum = Pack::all(0.0F);
    for (std::size_t k = 0; k < slopes.rows(); ++k) {
      const Pack slope = Pack::at(slopes.row(k) + j);
      const Pack each = madd(slope * slope, Pack::all(scratch.multiples[k]), Pack::all(1e-18F));
      each.store(relevance.row(k) + j);
      sum = sum + each;
    }
    (Pack::all(1.0F) / sum).store(scratch.sum.data() + j);
  }
}

}  // namespace

Block trust_in_cells(std::span<const std::uint8_t> is_real, std::size_t features) {
  if (is_real.empty()) return {};
  Block trust(is_real.size() / features, features);
  for (std::size_t i = 0; i < trust.rows(); ++i) {
    std::fill_n(trust.row(i), trust.stride(), 1.0F);
    for (std::size_t j = 0; j < features; ++j)
      trust(i, j) = is_real[i * features + j] != 0 ? 1.0F : kFilledVote;
  }
  return trust;
}

void vote(const Electorate& electorate, Neighbours neighbours, const Observation& observation,
          const CentredObservation& centred, const Block& plain_slopes, Scratch& scratch,
          RowArray& mean, RowArray& variance, const Execution& execution) {
  const auto& [table, trust, logit] = electorate;
  const bool is_warped = logit.any_warped();
  scratch.list(neighbours);
  measure_gaps(table,
               is_warped ? warp_and_solve(table, logit, observation, scratch, execution) : centred,
               scratch);
  const Block& slopes = is_warped ? scratch.slopes : plain_slopes;
  Block& votes = scratch.votes;
  Block& weights = scratch.vote_weights;
  float* means = scratch.sum.resize(slopes.cols());
  float* variances = scratch.second_sum.resize(slopes.cols());
  multiply(scratch.design, slopes, votes);
  weigh_features(slopes, scratch);
  multiply(scratch.distances, scratch.slopes, weights);

  for (std::size_t j = 0; j < votes.stride(); j += kLanes) {
    const Pack inverse_relevance = Pack::at(means + j);
    Pack total = Pack::all(0.0F);
    Pack sum = total;
    for (std::size_t i = 0; i < votes.rows(); ++i) {
      const Pack distance =
          min(madd(Pack::at(weights.row(i) + j), inverse_relevance, Pack::all(kLeastVoteDistance)),
              Pack::all(kMostVoteDistance));
      const std::size_t row = neighbours[i].row;
      const Pack weight = (trust.rows() > 0 ? Pack::at(trust.row(row) + j) : Pack::all(1.0F)) /
                          (distance * distance);
      const Pack each =
          madd(Pack::all(kVoteStep), Pack::at(votes.row(i) + j), Pack::at(table.rows.row(row) + j));
      weight.store(weights.row(i) + j);
      each.store(votes.row(i) + j);
      total = total + weight;
      sum = madd(weight, each, sum);
    }
    const Pack centre = sum / total;
    Pack squares = Pack::all(0.0F);
    for (std::size_t i = 0; i < votes.rows(); ++i) {
      const Pack gap = Pack::at(votes.row(i) + j) - centre;
      squares = squares + Pack::at(weights.row(i) + j) * gap * gap;
    }
    centre.store(means + j);
    (squares / total).store(variances + j);
  }
  table.uncentre(scratch.sum, mean);
  variance = scratch.second_sum.array().cast<double>();
  if (is_warped) logit.unwarp(mean, variance);
}

}  // namespace skillinfer::adaptive
