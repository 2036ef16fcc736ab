#include "adaptive/search.hpp"

#include <algorithm>
#include <cmath>

namespace skillinfer::adaptive {
namespace {

using TileSums = Pack[kTileRegisters];
static_assert(kTileRows % single::kPadding == 0, "a term's offset takes this for a tile's stride");

/// sums += weight × lanes
EIGEN_ALWAYS_INLINE void add_weighted(const float* lanes, float weight, TileSums& sums) {
  for (std::size_t r = 0; r < kTileRegisters; ++r)
    sums[r] = madd(Pack::all(weight), Pack::at(lanes + r * single::kLanes), sums[r]);
}

EIGEN_ALWAYS_INLINE Pack least_of(const TileSums& sums) {
  static_assert(kTileRegisters == 6);
  return min(min(min(sums[0], sums[1]), min(sums[2], sums[3])), min(sums[4], sums[5]));
}

}  // namespace

void Search::reserve(const TrainingSet& training) {
  terms_.reserve(training.centred.rows.cols());
  near_.reset(list_size(training.scale), training.centred.rows.rows());
  wide_.reset(list_size(training.scale), training.centred.rows.rows());
}

void Search::start(const TrainingSet& training, const CentredObservation& observation,
                   Indices hidden, const Vector& metric, double least) {
  training_ = &training;
  hidden_ = hidden;
  least_ = least;
  has_second_list_ = is_training_row_ = false;
  reserve(training);
  share_ = 0.5F / static_cast<float>(training.centred.rows.cols());
  terms_.clear();
  for (std::size_t k = 0; k < metric.size(); ++k) {
    const auto offset = static_cast<std::size_t>(observation.features[k]) * kTileRows;
    const float root = std::sqrt(metric[k]);
    terms_.push_back(
        {static_cast<std::uint32_t>(offset), metric[k], root, -observation.values[k] * root, 0.0F});
  }
}

void Search::aim(const Vector& alpha, const RowArray& posterior_mean) {
  has_second_list_ = true;
  for (std::size_t k = 0; k < terms_.size(); ++k) terms_[k].pull = -2.0F * alpha[k];
  squared_length_ = static_cast<float>((posterior_mean - training_->centred.mean).square().sum());
}

std::uint32_t Search::informative(std::size_t first, std::uint32_t mask, const float* distances) {
  for (std::uint32_t rest = mask; rest != 0; rest &= rest - 1) {
    const int lane = std::countr_zero(rest);
    const Index row = static_cast<Index>(first) + lane;
    if (training_->real_counts.begin()[row] > terms_.size()) continue;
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
  if (terms_.empty() || hidden_.empty()) return;
  TileSums near;  // `{}` would clear it in memory, by a slow string instruction
  for (Pack& sum : near) sum = Pack::all(0.0F);
  for (const Term& term : terms_) {
    const float* lanes = tile.cells.row(0) + term.offset;
    const Pack root = Pack::all(term.root);
    const Pack shift = Pack::all(term.shift);
    for (std::size_t r = 0; r < kTileRegisters; ++r) {
      const Pack gap = madd(root, Pack::at(lanes + r * kLanes), shift);
      near[r] = madd(gap, gap, near[r]);
    }
  }
  const bool has_holes = tile.variances.rows() > 0;
  if (has_holes) {
    for (const Term& term : terms_)
      add_weighted(tile.variances.row(0) + term.offset, term.weight, near);
  }
  const Pack near_bound = Pack::all(near_.bound());
  const Pack wide_bound = Pack::all(has_second_list_ ? wide_.bound() : 0.0F);

  TileSums wide;
  for (std::size_t r = 0; r < kTileRegisters; ++r)
    wide[r] = Pack::at(&tile.squared_lengths[r * kLanes]) + Pack::all(squared_length_);
  if (has_second_list_) {
    for (const Term& term : terms_)
      add_weighted(tile.products.row(0) + term.offset, term.pull, wide);
  }
  const Pack share = Pack::all(share_);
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
