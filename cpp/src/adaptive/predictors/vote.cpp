#include "adaptive/predictors/vote.hpp"

#include <algorithm>

namespace skillinfer::adaptive {
namespace {

// How far a vote moves along the regression.
constexpr double kVoteStep = 0.65;
// Added to a voter's standardised squared distance.
constexpr double kLeastVoteDistance = 0.02;
// The weight of a vote from a filled cell, against one from a real cell.
constexpr double kFilledVote = 0.02;

}  // namespace

void vote(const ImputedTable& table, std::span<const std::uint8_t> is_real, const Logit& logit,
          Neighbours neighbours, const Observation& observation, Gain& gain, Cholesky& cholesky,
          RowArray& mean, RowArray& variance, const Execution& execution) {
  const Indices observed = observation.features();
  RowArray values = observation.values;
  RowArray noise = observation.noise;
  if (logit.any_warped()) {
    for (Index k = 0; k < values.size(); ++k) {
      const Index j = observed.begin()[k];
      values[k] = logit.warp(j, observation.values[k]);
      noise[j] *= logit.warp_slope(j, observation.values[k]);
    }
    gain.solve(table.covariance, observed, noise, cholesky, execution);
  }
  const Index count = std::ssize(neighbours);
  const Index size = table.rows.cols();
  RowMatrix gaps(values.size(), count);
  RowMatrix distances(values.size(), count);
  RowMatrix relevance(values.size(), size);
  RowArray total = RowArray::Zero(size);
  for (Index k = 0; k < values.size(); ++k) {
    const Index j = observed.begin()[k];
    const double prior_variance = std::max(table.covariance(j, j), 1e-6);
    for (Index i = 0; i < count; ++i)
      gaps(k, i) = values[k] - table.rows(row_of(neighbours.begin()[i]), j);
    distances.row(k) =
        (gaps.row(k).array().square() + noise[j] * noise[j]) * (1.0 / prior_variance);
    relevance.row(k) = gain.slopes.row(k).array().square() * prior_variance + 1e-30;
    total += relevance.row(k).array();
  }
  RowMatrix weights;
  RowMatrix votes;
  multiply_transposed(view_of(distances), view_of(relevance), weights);
  multiply_transposed(view_of(gaps), view_of(gain.slopes), votes);

  const RowArray inverse_total = total.inverse();
  mean.setZero(size);
  total.setZero();
  for (Index i = 0; i < count; ++i) {
    const Index row = row_of(neighbours.begin()[i]);
    auto weight = weights.row(i).array();
    weight = (weight * inverse_total + kLeastVoteDistance).square().inverse();
    for (Index j = 0; !is_real.empty() && j < size; ++j) {
      weight[j] *= is_real.begin()[row * size + j] != 0 ? 1.0 : kFilledVote;
    }
    votes.row(i) = table.rows.row(row) + kVoteStep * votes.row(i);
    mean += weight * votes.row(i).array();
    total += weight;
  }
  mean /= total;
  variance.setZero(size);
  for (Index i = 0; i < count; ++i) {
    variance += weights.row(i).array() * (votes.row(i).array() - mean).square();
  }
  variance /= total;
  logit.unwarp(mean, variance);
}

}  // namespace skillinfer::adaptive
