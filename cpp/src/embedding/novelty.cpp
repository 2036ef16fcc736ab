#include "embedding/novelty.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "linalg/low_rank.hpp"

namespace skillinfer::embedding {
namespace {

constexpr std::array<std::string_view, kNoveltyTests> kReasons{
    "too strong", "too strong", "too weak", "too weak", "too strong", "too weak", "contradictory"};
constexpr double kLongestTail = 2.5;  // standard deviations
constexpr double kOffAConstant = 2.0;

/// The anchor that is nearest in the logarithm of the count.
std::size_t nearest_anchor(std::size_t count) {
  std::size_t a = 0;
  while (a + 1 < kNoveltyAnchors.size() &&
         kNoveltyAnchors[a] * kNoveltyAnchors[a + 1] < count * count)
    ++a;
  return a;
}

}  // namespace

double NoveltyModel::deviation(std::size_t feature, double value) const {
  const double reach = kLongestTail * std[feature];
  const double seen = std::clamp(value, columns.min[feature], columns.max[feature]);
  return std::clamp(seen - gaussian.mean[feature], -reach, reach) + (value - seen);
}

NoveltyJudge::NoveltyJudge(const NoveltyModel& model)
    : model_(model), block_(kMostWhitened * kMostWhitened) {
  cells_.reserve(model.std.size());
  factor(kMostWhitened);  // which grows the factor's buffers for good
}

void NoveltyJudge::factor(std::size_t count) {
  const GaussianView prior = model_.gaussian;
  const auto [diagonal, shared] = prior.low_rank;
  const Matrix block{block_.data(), count, count};
  std::array<double, kMostWhitened> noise{};
  for (std::size_t a = 0; a < count; ++a) {
    const std::size_t i = used_[a].feature;
    for (std::size_t b = 0; b <= a; ++b) {
      const std::size_t j = used_[b].feature;
      block(a, b) = block(b, a) = prior.is_low_rank()
                                      ? factor_row(shared, i).dot(factor_row(shared, j))
                                      : prior.covariance(i, j);
    }
    if (prior.is_low_rank()) block(a, a) += diagonal[i];
    noise[a] = used_[a].noise;
  }
  cholesky_.factor_leading(block, count, noise, {});
}

// The levels and the misfit are those of whitening.hpp.
Statistics NoveltyJudge::statistics(std::span<const Cell> cells) {
  if (cells.empty()) return {};
  const std::size_t count = std::min(cells.size(), kMostWhitened);
  using Whitened = std::array<double, round_up(kMostWhitened, kBlock)>;
  Whitened u{};
  std::array<Whitened, 2> b{};
  for (std::size_t k = 0; k < count; ++k) {
    used_[k] = cells[k * cells.size() / count];
    u[k] = used_[k].deviation;
    for (std::size_t d = 0; d < b.size(); ++d) b[d][k] = model_.loadings[d][used_[k].feature];
  }
  factor(count);
  for (double* vector : {u.data(), b[0].data(), b[1].data()}) cholesky_.solve(vector);
  const auto dot = [count](const Whitened& x, const Whitened& y) {
    return std::inner_product(x.data(), x.data() + count, y.data(), 0.0);
  };
  const double first = dot(u, b[0]);
  const double second = dot(u, b[1]);
  const double reach = dot(b[0], b[0]);
  // What the level does not explain, for each degree of freedom that is left.
  const double rest = std::max(dot(u, u) - (reach > 0.0 ? first * first / reach : 0.0), 0.0);
  const double misfit = count > 1 ? std::sqrt(rest / static_cast<double>(count - 1)) : 0.0;
  // 1 at the edge of a column's range, and 1 more for each standard deviation beyond.
  double above = 0.0;
  double below = 0.0;
  for (const Cell& cell : cells) {
    above = std::max(above, 1.0 + cell.above / model_.std[cell.feature]);
    below = std::max(below, 1.0 + cell.below / model_.std[cell.feature]);
  }
  return {first, second, -first, -second, above, below, misfit};
}

Novelty NoveltyJudge::judge(std::span<const double> row, std::span<const double> noise) {
  const ColumnSummary& columns = model_.columns;
  Statistics least{};
  cells_.clear();
  for (std::size_t j = 0; j < row.size(); ++j) {
    if (std::isnan(row[j])) continue;
    if (columns.count[j] > 1.0 && !columns.varies(j)) {
      // Such a column has no spread to measure a distance by.
      const double gap = row[j] - columns.mean[j];
      if (std::abs(gap) > noise[j] + 1e-9 * std::abs(columns.mean[j]))
        least[gap > 0.0 ? 4 : 5] = kOffAConstant;
    }
    const double spread = model_.std[j];
    if (std::isnan(spread)) continue;
    // The limits come from rows that the Gaussian has seen. A new row strays further from a
    // feature's n values: in its own right, and against the other features.
    const double slack = 3.0 / columns.count[j];
    const double margin = noise[j] + slack * spread;
    const double share = kLeastNoveltyNoise * kLeastNoveltyNoise + slack;
    cells_.push_back({j, model_.deviation(j, row[j]) / std::sqrt(1.0 + 2.0 * slack),
                      std::sqrt(noise[j] * noise[j] + share * spread * spread),
                      row[j] - columns.max[j] - margin, columns.min[j] - margin - row[j]});
  }
  const Statistics found = statistics(cells_);
  const Statistics& limits = model_.limits[nearest_anchor(cells_.size())];
  Novelty novelty;
  for (std::size_t test = 0; test < kNoveltyTests; ++test) {
    const double ratio = std::fmax(found[test] / limits[test], least[test]);
    novelty.score = std::max(novelty.score, ratio);
    if (ratio > 1.0 && novelty.reason.empty()) novelty.reason = kReasons[test];
  }
  return novelty;
}

}  // namespace skillinfer::embedding
