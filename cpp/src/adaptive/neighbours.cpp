// The predictors that work on a query's nearest rows.
#include <algorithm>
#include <numeric>

#include "adaptive/query.hpp"

namespace skillinfer::adaptive {
namespace {

constexpr double kNearPenalty = 1.0;
constexpr double kWidePenalty = 0.3;
constexpr double kWideGlobalShare = 0.3;

// How far a vote moves along the regression.
constexpr double kVoteStep = 0.65;
// Added to a voter's standardised squared distance.
constexpr double kLeastVoteDistance = 0.02;
// The weight of a vote from a filled cell, against one from a real cell.
constexpr double kFilledVote = 0.02;

constexpr double kNegligibleWeight = 1e-9;

std::span<const Neighbour> nearest(std::span<const Neighbour> rows, std::size_t count) {
  return rows.first(std::min(count, rows.size()));
}

/// The neighbours' mean, with weights that fall with the squared distance.
template <class Weight>
RowArray average(const RowMatrix& table, std::span<const Neighbour> rows, Weight weight_at) {
  RowArray sum = RowArray::Zero(table.cols());
  double total = 0.0;
  for (const Neighbour& neighbour : rows) {
    const double weight = weight_at(neighbour.squared_distance);
    if (weight < kNegligibleWeight * total) break;
    sum += weight * table.row(row_of(neighbour)).array();
    total += weight;
  }
  return sum / total;
}

}  // namespace

void Query::run_local_predictors(const Execution& execution) {
  const auto near = near_.sorted();
  RowArray unused;
  means_[kNearRidge] = regress(near, kNearPenalty, 0.0, variances_[kNeighbourVariance], execution);
  means_[kWideRidge] = regress(wide_.sorted(), kWidePenalty, kWideGlobalShare, unused, execution);
  vote(nearest(near, list_size() / 2), execution);

  const RowMatrix& table = training_->plain.rows;
  means_[kNearestTen] = average(table, nearest(near, 10), [&](double distance) {
    return 1.0 / std::sqrt(std::max(distance - least_distance_, 1e-14));
  });
  // Each row by the likelihood that the query is that very row, seen through the noise.
  const double sharpness = 0.5 * static_cast<double>(values_.size()) / (noise_distance_ + 1e-12);
  means_[kLikelihoodAverage] = average(table, near, [&](double distance) {
    return std::exp(sharpness * (near.front().squared_distance - distance));
  });
}

// Ridge regression of every feature on the observed ones, over rows weighted by 1 / distance⁴, with
// a share of the global covariance added to the local one.
RowArray Query::regress(std::span<const Neighbour> rows, double ridge, double global_share,
                        RowArray& spread, const Execution& execution) {
  const ImputedTable& plain = training_->plain;
  const Indices observed = split_.observed();
  const Index count = std::ssize(rows);
  Eigen::ArrayXd weights(count);
  for (Index i = 0; i < count; ++i) {
    weights[i] = rows.front().squared_distance / rows.begin()[i].squared_distance;
  }
  weights = weights.square() / weights.square().sum();
  RowArray centre = RowArray::Zero(row_.size());
  for (Index i = 0; i < count; ++i)
    centre += weights[i] * plain.rows.row(row_of(rows.begin()[i])).array();
  const RowArray observed_centre = centre(observed);
  RowMatrix design(count, values_.size());
  for (Index i = 0; i < count; ++i) {
    design.row(i) = std::sqrt(weights[i]) *
                    (plain.rows(row_of(rows.begin()[i]), observed).array() - observed_centre);
  }

  RowMatrix normal;
  multiply_transposed(view_of(design), view_of(design), normal);
  // Without the global covariance to lean on, few effective rows call for more ridge.
  if (global_share == 0.0) ridge *= std::sqrt(20.0 * weights.square().sum());
  const double penalty = ridge * normal.diagonal().mean() + 1e-10;
  if (global_share > 0.0) normal += global_share * observed_rows_(kAll, observed);
  normal.diagonal().array() += noise_variances_.transpose() + penalty;
  std::vector<std::int32_t> every(observed.size());
  std::iota(every.begin(), every.end(), 0);
  cholesky_.factor(view_of(normal), every, {}, execution);
  RowArray alpha = RowArray::Zero(static_cast<Index>(cholesky_.padded_size()));
  alpha.head(values_.size()) = values_ - observed_centre;
  cholesky_.solve(alpha.data());
  cholesky_.solve_transposed(alpha.data());

  RowArray prediction = centre;
  spread.setZero(row_.size());
  for (Index i = 0; i < count; ++i) {
    const auto deviation = plain.rows.row(row_of(rows.begin()[i])).array() - centre;
    prediction += std::sqrt(weights[i]) *
                  (design.row(i).array() * alpha.head(values_.size())).sum() * deviation;
    spread += weights[i] * deviation.square();
  }
  for (Index k = 0; global_share > 0.0 && k < values_.size(); ++k) {
    prediction += global_share * alpha[k] * observed_rows_.row(k).array();
  }
  return prediction;
}

// Each neighbour votes its own value, moved most of the way along the Gaussian's regression. Each
// hidden feature weighs the neighbours by their gaps in the observed features that predict it.
void Query::vote(std::span<const Neighbour> rows, const Execution& execution) {
  const Scale& scale = training_->scale;
  const ImputedTable& warped = training_->warped();
  const Indices observed = split_.observed();
  RowArray values = values_;
  RowArray noise = noise_;
  if (&warped != &training_->plain) {
    for (Index k = 0; k < values.size(); ++k) {
      const Index j = observed.begin()[k];
      values[k] = scale.warp(j, values_[k]);
      noise[j] *= scale.warp_slope(j, values_[k]);
    }
    solve_gain(warped.covariance, noise, execution);
  }
  const Index count = std::ssize(rows);
  RowMatrix gaps(values.size(), count);
  RowMatrix distances(values.size(), count);
  RowMatrix relevance(values.size(), row_.size());
  RowArray total = RowArray::Zero(row_.size());
  for (Index k = 0; k < values.size(); ++k) {
    const Index j = observed.begin()[k];
    const double variance = std::max(warped.covariance(j, j), 1e-6);
    for (Index i = 0; i < count; ++i)
      gaps(k, i) = values[k] - warped.rows(row_of(rows.begin()[i]), j);
    distances.row(k) = (gaps.row(k).array().square() + noise[j] * noise[j]) * (1.0 / variance);
    relevance.row(k) = gain_.row(k).array().square() * variance + 1e-30;
    total += relevance.row(k).array();
  }
  RowMatrix weights;
  RowMatrix votes;
  multiply_transposed(view_of(distances), view_of(relevance), weights);
  multiply_transposed(view_of(gaps), view_of(gain_), votes);

  const RowArray inverse_total = total.inverse();
  RowArray& mean = means_[kVote].setZero(row_.size());
  total.setZero();
  for (Index i = 0; i < count; ++i) {
    const Index row = row_of(rows.begin()[i]);
    auto weight = weights.row(i).array();
    weight = (weight * inverse_total + kLeastVoteDistance).square().inverse();
    for (Index j = 0; training_->has_holes() && j < row_.size(); ++j) {
      weight[j] *= training_->is_real(row, j) ? 1.0 : kFilledVote;
    }
    votes.row(i) = warped.rows.row(row) + kVoteStep * votes.row(i);
    mean += weight * votes.row(i).array();
    total += weight;
  }
  mean /= total;
  RowArray& scatter = variances_[kVoteVariance].setZero(row_.size());
  for (Index i = 0; i < count; ++i) {
    scatter += weights.row(i).array() * (votes.row(i).array() - mean).square();
  }
  scatter /= total;
  scale.unwarp(mean, scatter);
}

}  // namespace skillinfer::adaptive
