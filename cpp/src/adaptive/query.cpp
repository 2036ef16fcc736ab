#include "adaptive/query.hpp"

#include <algorithm>
#include <numeric>

#include "parallel.hpp"

namespace skillinfer::adaptive {
namespace {

enum Member : std::uint8_t { kPosterior, kNear, kWide, kVote };
enum Clue : std::uint8_t { kPosteriorVariance, kVoteScatter, kNeighbourSpread, kFromNoise };

Index row_of(const Neighbour& neighbour) { return static_cast<Index>(neighbour.row); }

}  // namespace

void Shortlist::reset(std::size_t size) {
  rows_.clear();
  size_ = size;
  bound_ = kInfinity;
}

void Shortlist::add(Neighbour neighbour) {
  rows_.push_back(neighbour);
  if (rows_.size() >= 3 * size_) trim();
}

void Shortlist::trim() {
  if (rows_.size() <= size_) return;
  std::nth_element(rows_.begin(), rows_.begin() + static_cast<Index>(size_) - 1, rows_.end());
  rows_.resize(size_);
  bound_ = rows_.back().squared_distance;
}

std::span<const Neighbour> Shortlist::sorted() {
  trim();
  std::sort(rows_.begin(), rows_.end());
  return rows_;
}

void Query::solve_gain(const RowMatrix& covariance, const RowArray& noise,
                       const Execution& execution) {
  const Indices observed = split_.observed();
  observed_rows_ = covariance(observed, Eigen::all);
  cholesky_.factor(view_of(covariance), observed, {noise.data(), view_of(covariance).cols},
                   execution);
  const Index count = std::ssize(observed);
  const RowMatrix inverse = as_eigen(cholesky_.invert(execution)).topLeftCorner(count, count);
  multiply_transposed(view_of(inverse), view_of(observed_rows_), gain_);
}

void Query::start(const Memory& memory, const RowArray& row, const RowArray& noise,
                  const Execution& execution) {
  memory_ = &memory;
  row_ = row;
  noise_ = noise;
  split_.assign({row_.data(), static_cast<std::size_t>(row_.size())});
  const Indices observed = split_.observed();
  values_ = row_(observed);
  noise_variances_ = noise_(observed).square();
  least_distance_ = observed.empty() ? 1.0 : std::max(noise_variances_.mean(), 1e-4);
  const std::size_t neighbours = row_.size() <= 64 ? 128 : 64;
  near_.reset(neighbours);
  wide_.reset(neighbours);

  const Completed& plain = memory.plain;
  solve_gain(plain.covariance, noise_, execution);
  posterior_ = plain.mean;
  RowArray& variance = clues_[kPosteriorVariance] = plain.covariance.diagonal().transpose();
  clues_[kFromNoise].setZero(row_.size());
  for (Index k = 0; k < gain_.rows(); ++k) {
    const auto gain = gain_.row(k).array();
    posterior_ += (values_[k] - plain.mean[observed.begin()[k]]) * gain;
    variance -= gain * observed_rows_.row(k).array();
    clues_[kFromNoise] += noise_variances_[k] * gain.square();
  }
  variance = variance.max(1e-12);
}

// A row with no real value among the hidden features would only echo the Gaussian that filled it.
// That includes the query itself, when a table is completed.
bool Query::adds_nothing(Index row) const {
  const Indices hidden = split_.hidden();
  return std::none_of(hidden.begin(), hidden.end(),
                      [&](Index j) { return memory_->is_real(row, j); });
}

// "Near" is the mean squared gap on the observed features; "wide" adds half of that between a row
// and the whole posterior mean.
void Query::search_tile(Index first_row) {
  if (split_.observed().empty()) return;
  using Lanes = Eigen::Array<double, Memory::kTileRows, 1>;
  const auto lanes = [&](const AlignedVector<double>& tiles, Index feature) {
    return Eigen::Map<const Lanes>(tiles.data() + first_row * row_.size() +
                                   feature * Memory::kTileRows);
  };
  Lanes near = Lanes::Zero();
  for (const Index j : split_.observed()) near += (lanes(memory_->tiles, j) - row_[j]).square();
  if (memory_->has_holes()) {
    for (const Index j : split_.observed()) near += lanes(memory_->doubts, j);
  }
  near = near / static_cast<double>(values_.size()) + least_distance_;
  if (near.minCoeff() >= std::max(near_.bound(), wide_.bound())) return;
  Lanes wide = Lanes::Zero();
  for (Index j = 0; j < row_.size(); ++j)
    wide += (lanes(memory_->tiles, j) - posterior_[j]).square();
  wide = near + wide * (0.5 / static_cast<double>(row_.size()));

  for (Index r = 0; r < std::min(Memory::kTileRows, memory_->plain.rows.rows() - first_row); ++r) {
    const bool is_near = near[r] < near_.bound();
    const bool is_wide = wide[r] < wide_.bound();
    if ((!is_near && !is_wide) || adds_nothing(first_row + r)) continue;
    if (is_near) near_.add({near[r], static_cast<std::size_t>(first_row + r)});
    if (is_wide) wide_.add({wide[r], static_cast<std::size_t>(first_row + r)});
  }
}

// Ridge regression of every feature on the observed ones, over rows weighted by 1 / distance⁴, with
// a share of the global covariance added to the local one.
RowArray Query::regress(std::span<const Neighbour> rows, double ridge, double global_share,
                        RowArray& spread, const Execution& execution) {
  const Completed& plain = memory_->plain;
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
  if (global_share > 0.0) normal += global_share * observed_rows_(Eigen::all, observed);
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
  const Scale& scale = memory_->scale;
  const Completed& warped = memory_->warped();
  const Indices observed = split_.observed();
  RowArray values = values_;
  RowArray noise = noise_;
  if (&warped != &memory_->plain) {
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
    weight = (weight * inverse_total + 0.02).square().inverse();
    for (Index j = 0; memory_->has_holes() && j < row_.size(); ++j) {
      weight[j] *= memory_->is_real(row, j) ? 1.0 : 0.02;
    }
    votes.row(i) = warped.rows.row(row) + 0.8 * votes.row(i);
    mean += weight * votes.row(i).array();
    total += weight;
  }
  mean /= total;
  RowArray& scatter = clues_[kVoteScatter].setZero(row_.size());
  for (Index i = 0; i < count; ++i) {
    scatter += weights.row(i).array() * (votes.row(i).array() - mean).square();
  }
  scatter /= total;
  scale.unwarp(mean, scatter);
}

void Query::finish(const Execution& execution) {
  const auto near = near_.sorted();
  means_.fill(posterior_);
  clues_[kVoteScatter] = clues_[kNeighbourSpread] = clues_[kPosteriorVariance];
  if (!near.empty()) {
    RowArray unused;
    means_[kNear] = regress(near, 1.0, 0.0, clues_[kNeighbourSpread], execution);
    means_[kWide] = regress(wide_.sorted(), 0.3, 0.3, unused, execution);
    vote(near.first(std::min<std::size_t>(near.size(), row_.size() <= 64 ? 64 : 32)), execution);
  }
  for (RowArray& mean : means_) mean = memory_->scale.clip(mean);
}

Opinions Query::opinions(Index feature) const {
  Opinions opinions{};
  for (std::size_t m = 0; m < kMembers; ++m) opinions.means[m] = means_[m][feature];
  for (std::size_t c = 0; c < kClues; ++c) opinions.clues[c] = clues_[c][feature];
  return opinions;
}

RowMatrix Query::error_covariance() {
  const Completed& plain = memory_->plain;
  RowMatrix explained;
  multiply_transposed(view_of(gain_), view_of(observed_rows_), explained);
  RowMatrix covariance = plain.covariance - explained;
  const auto rows = wide_.sorted();
  const Index count = std::ssize(rows);
  if (count < 2) return covariance;
  // What the Gaussian's regression leaves unexplained in the neighbours, about their own mean.
  RowMatrix deviations(count, row_.size());
  for (Index i = 0; i < count; ++i) deviations.row(i) = plain.rows.row(row_of(rows.begin()[i]));
  deviations.rowwise() -= deviations.colwise().mean().eval();
  const RowMatrix inputs = deviations(Eigen::all, split_.observed()).transpose();
  multiply_transposed(view_of(inputs), view_of(gain_), explained);
  deviations -= explained;
  multiply_transposed(view_of(deviations), view_of(deviations), explained);
  constexpr double kRowsOfPosterior = 64.0;
  return (kRowsOfPosterior * covariance + explained) /
         (kRowsOfPosterior + static_cast<double>(count - 1));
}

void search(const Memory& memory, std::span<Query> queries, const Execution& execution) {
  for (Index first = 0; first < memory.plain.rows.rows(); first += Memory::kTileRows) {
    if (first % 4096 == 0) poll(execution);
    for (Query& query : queries) query.search_tile(first);
  }
}

}  // namespace skillinfer::adaptive
