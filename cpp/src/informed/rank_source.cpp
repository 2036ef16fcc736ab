#include "informed/rank_source.hpp"

#include <algorithm>
#include <cmath>

namespace skillinfer::informed {
namespace {

constexpr float kRankDecay = 1.0F / 0.3F;
constexpr double kFarthestRank = 10.0;

}  // namespace

RankSource::RankSource(std::span<const double> values)
    : ranks_(std::ssize(values)), is_known_(std::ssize(values)) {
  std::copy_if(values.begin(), values.end(), std::back_inserter(sorted_),
               [](double value) { return std::isfinite(value); });
  std::sort(sorted_.begin(), sorted_.end());
  for (Index i = 0; i < ranks_.size(); ++i) {
    const Description description = describe(values.begin()[i]);
    ranks_[i] = description.rank;
    is_known_[i] = description.is_known ? 1.0F : 0.0F;
  }
}

double RankSource::mid_rank(double value) const {
  const auto [first, last] = std::equal_range(sorted_.begin(), sorted_.end(), value);
  return static_cast<double>((first - sorted_.begin()) + (last - sorted_.begin())) /
         static_cast<double>(2 * sorted_.size());
}

// The values are halved before they are subtracted, so that no difference overflows.
double RankSource::rank_of(double value) const {
  const double end = std::clamp(value, sorted_.front(), sorted_.back());
  if (value != end) {
    const double median = sorted_[sorted_.size() / 2];
    const double reach =
        end != median ? std::abs(end / 2 - median / 2) : sorted_.back() / 2 - sorted_.front() / 2;
    return mid_rank(end) +
           std::clamp(0.5 * (value / 2 - end / 2) / reach, -kFarthestRank, kFarthestRank);
  }
  const auto above = std::lower_bound(sorted_.begin(), sorted_.end(), value);
  if (*above == value) return mid_rank(value);
  const double below = above[-1];
  return std::lerp(mid_rank(below), mid_rank(*above),
                   (value / 2 - below / 2) / (*above / 2 - below / 2));
}

Description RankSource::describe(double value) const {
  if (!std::isfinite(value) || sorted_.empty()) return {};
  return {.is_known = true, .rank = static_cast<float>(rank_of(value))};
}

Description RankSource::of_row(Index row) const {
  return {.is_known = is_known_[row] > 0.0F, .rank = ranks_[row]};
}

void RankSource::add_similarities(const Description& description, float weight,
                                  Eigen::ArrayXf& totals, SourceScratch& /*scratch*/) const {
  totals += weight * is_known_ * (-kRankDecay * (ranks_ - description.rank).abs()).exp();
}

void RankSource::add_pairs(std::span<const Index> rows, float weight, FloatMatrix& totals,
                           SourceScratch& /*scratch*/) const {
  const Eigen::ArrayXf ranks = ranks_(rows);
  const Eigen::ArrayXf is_known = is_known_(rows);
  for (Index a = 0; a < ranks.size(); ++a) {
    totals.row(a).transpose().array() +=
        weight * is_known[a] * is_known * (-kRankDecay * (ranks - ranks[a]).abs()).exp();
  }
}

}  // namespace skillinfer::informed
