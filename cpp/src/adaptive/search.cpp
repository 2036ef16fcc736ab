#include "adaptive/search.hpp"

#include <algorithm>

namespace skillinfer::adaptive {
namespace {

using TileSums = Pack[kTileRegisters];

/// sums += ∑ weights[k] × block[features[k], :]
EIGEN_ALWAYS_INLINE void add_weighted(const Block& block, Indices features, const float* weights,
                                      TileSums& sums) {
  for (std::size_t k = 0; k < features.size(); ++k) {
    const float* lanes = block.row(static_cast<std::size_t>(features[k]));
    const Pack weight = Pack::all(weights[k]);
    for (std::size_t r = 0; r < kTileRegisters; ++r)
      sums[r] = madd(weight, Pack::at(lanes + r * single::kLanes), sums[r]);
  }
}

EIGEN_ALWAYS_INLINE Pack least_of(const TileSums& sums) {
  static_assert(kTileRegisters == 6);
  return min(min(min(sums[0], sums[1]), min(sums[2], sums[3])), min(sums[4], sums[5]));
}

}  // namespace

void Search::reserve(const TrainingSet& training) {
  pulls_.resize(training.centred.rows.cols());
  roots_.resize(training.centred.rows.cols());
  near_.reset(list_size(training.scale), training.centred.rows.rows());
  wide_.reset(list_size(training.scale), training.centred.rows.rows());
}

void Search::start(const TrainingSet& training, const CentredObservation& observation,
                   Indices hidden, const Vector& metric, double least) {
  training_ = &training;
  observation_ = &observation;
  metric_ = &metric;
  hidden_ = hidden;
  least_ = least;
  has_second_list_ = is_training_row_ = false;
  reserve(training);
  roots_.resize(metric.size());
  roots_.array() = metric.array().sqrt();
}

void Search::aim(const Vector& alpha, const RowArray& posterior_mean) {
  has_second_list_ = true;
  pulls_.resize(alpha.size());
  pulls_.array() = -2.0F * alpha.array();
  squared_length_ = static_cast<float>((posterior_mean - training_->centred.mean).square().sum());
}

std::uint32_t Search::informative(std::size_t first, std::uint32_t mask, const float* distances) {
  for (std::uint32_t rest = mask; rest != 0; rest &= rest - 1) {
    const int lane = std::countr_zero(rest);
    const Index row = static_cast<Index>(first) + lane;
    if (training_->real_counts.begin()[row] > observation_->size()) continue;
    if (std::any_of(hidden_.begin(), hidden_.end(),
                    [&](Index j) { return training_->is_real(row, j); }))
      continue;
    is_training_row_ |= distances[lane] <= 1e-7 * least_;
    mask &= ~(1U << static_cast<unsigned>(lane));
  }
  return mask;
}

void Search::scan(const RowTile& tile) {
  using single::kLanes;
  const Indices observed = observation_->features;
  if (observed.empty() || hidden_.empty()) return;
  const float* metric = metric_->data();
  const float* values = observation_->values.data();
  const float* roots = roots_.data();
  TileSums near;  // `{}` would clear it in memory, by a slow string instruction
  for (Pack& sum : near) sum = Pack::all(0.0F);
  for (std::size_t k = 0; k < observed.size(); ++k) {
    const float* lanes = tile.cells.row(static_cast<std::size_t>(observed[k]));
    const Pack root = Pack::all(roots[k]);
    const Pack shift = Pack::all(-values[k]) * root;
    for (std::size_t r = 0; r < kTileRegisters; ++r) {
      const Pack gap = madd(root, Pack::at(lanes + r * kLanes), shift);
      near[r] = madd(gap, gap, near[r]);
    }
  }
  const bool has_holes = tile.variances.rows() > 0;
  if (has_holes) add_weighted(tile.variances, observed, metric, near);
  const Pack near_bound = Pack::all(near_.bound());
  const Pack wide_bound = Pack::all(has_second_list_ ? wide_.bound() : 0.0F);

  TileSums wide;
  for (std::size_t r = 0; r < kTileRegisters; ++r)
    wide[r] = Pack::at(&tile.squared_lengths[r * kLanes]) + Pack::all(squared_length_);
  if (has_second_list_) add_weighted(tile.products, observed, pulls_.data(), wide);
  const Pack share = Pack::all(0.5F / static_cast<float>(tile.cells.rows()));
  for (std::size_t r = 0; r < kTileRegisters; ++r)
    wide[r] = madd(share, max(wide[r], Pack::all(0.0F)), near[r]);
  if ((lanes_below(least_of(near), near_bound) | lanes_below(least_of(wide), wide_bound)) == 0)
    return;

  float near_distances[kTileRows];
  float wide_distances[kTileRows];
  std::uint32_t near_masks[kTileRegisters];
  std::uint32_t wide_masks[kTileRegisters];
  std::uint32_t with_rows = 0;
  for (std::size_t r = 0; r < kTileRegisters; ++r) {
    near[r].store(near_distances + r * kLanes);
    wide[r].store(wide_distances + r * kLanes);
    near_masks[r] = lanes_below(near[r], near_bound);
    wide_masks[r] = lanes_below(wide[r], wide_bound);
    with_rows |= ((near_masks[r] | wide_masks[r]) != 0 && r * kLanes < tile.count ? 1U : 0U) << r;
  }
  for (; with_rows != 0; with_rows &= with_rows - 1) {
    const auto r = static_cast<std::size_t>(std::countr_zero(with_rows));
    const std::size_t place = r * kLanes;
    std::uint32_t usable = ~0U >> (32 - std::min(kLanes, tile.count - place));
    if (has_holes) {
      usable = informative(tile.first + place, usable & (near_masks[r] | wide_masks[r]),
                           near_distances + place);
    }
    near_.offer(near_distances + place, tile.first + place, near_masks[r] & usable);
    wide_.offer(wide_distances + place, tile.first + place, wide_masks[r] & usable);
  }
}

void Search::finish() {
  near_.finish(least_);
  wide_.finish(least_);
}

}  // namespace skillinfer::adaptive
