#include "adaptive/trend.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "support/constants.hpp"

namespace skillinfer::adaptive {
namespace {

constexpr int kAxisSteps = 20;
// The share of the rows that gives an end its slopes.
constexpr double kOuterShare = 0.3;
// The whole table's slopes count as much as outer rows whose levels have this sum of squares.
constexpr double kSlopePrior = 0.3;
// A longer table is thinned to about this many rows, so that its edge is no lone outlier.
constexpr Index kEdgeRows = 512;
// The least share of a step in level that the observed features are taken to show.
constexpr double kLeastReliability = 0.6;
// The exposure rises over this distance, and this share of the level's own uncertainty.
constexpr double kEdgeWidth = 0.55;
constexpr double kEdgeWidthPerStd = 0.7;

}  // namespace

Trend::Trend(const ImputedTable& table) {
  if (table.rows.size() == 0) return;
  // Power iteration on the correlations. Every feature is keyed to rise with the first factor, so
  // equal weights are a good start.
  const RowArray precisions = table.covariance.diagonal().transpose().array().max(1e-12).inverse();
  loadings_ = precisions.rsqrt();
  for (int step = 0; step < kAxisSteps; ++step) {
    weights_ = loadings_ * precisions;
    loadings_ = weights_.matrix() * table.covariance;
    const double spread = std::sqrt(std::max((weights_ * loadings_).sum(), 1e-300));
    weights_ /= spread;
    loadings_ /= spread;
  }
  fit_ends(table, table.rows, loadings_);
}

// One feature's slope among so few rows would be mostly noise, so the slopes are the axes' own.
Trend::Trend(const ImputedTable& table, const Factors& factors) {
  if (factors.n_axes() == 0) return;
  weights_ = factors.loadings.row(0).array() / factors.specific;
  Eigen::RowVectorXd latent = weights_.matrix() * factors.loadings.transpose();
  weights_ /= latent.norm();
  latent.normalize();
  loadings_ = latent * factors.loadings;
  fit_ends(table, factors.scores, latent.head(factors.n_axes()));
  for (End& end : ends_)
    end.slopes = RowArray(end.slopes.matrix() * factors.loadings.topRows(factors.n_axes()));
}

void Trend::fit_ends(const ImputedTable& table, const RowMatrix& rows, const RowArray& usual) {
  const Index count = table.rows.rows();
  const Eigen::ArrayXd levels =
      (table.rows * weights_.matrix().transpose()).array() - (table.mean * weights_).sum();
  std::vector<Index> order(static_cast<std::size_t>(count));
  std::iota(order.begin(), order.end(), Index{0});
  // In single precision, so that the order of the columns cannot decide between equal levels.
  const Eigen::ArrayXf keys = levels.cast<float>();
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return keys[a] < keys[b]; });
  const auto n_outer = static_cast<Index>(std::ceil(kOuterShare * static_cast<double>(count)));
  const Index step = (count + kEdgeRows - 1) / kEdgeRows;
  double outward = -1.0;
  for (End& end : ends_) {
    const auto outer = std::span(order).first(static_cast<std::size_t>(n_outer));
    const double centre = levels(outer).mean();
    double squares = kSlopePrior;
    end.slopes = kSlopePrior * usual;
    for (const Index row : outer) {
      squares += std::pow(levels[row] - centre, 2);
      end.slopes += (levels[row] - centre) * rows.row(row).array();
    }
    end.slopes *= outward / squares;
    for (Index i = step / 2; i < count; i += step) end.rows.push_back(order.begin()[i]);
    end.edge = outward * levels[end.rows.front()];
    std::reverse(order.begin(), order.end());
    outward = -outward;
  }
}

// The expected level is compared with the same sum over the rows, since one feature may saturate
// long before the level does.
void Trend::locate(const ImputedTable& table, const Observation& observation,
                   std::span<const double> g, Extrapolation& result) const {
  result.slide = result.level_std = result.exposure = 0.0;
  if (g.empty()) {
    result.slopes.setZero(table.mean.size());
    return;
  }
  const Indices observed = observation.features();
  const double* values = observation.values().data();
  const auto weighted_sum = [&](const auto& term) {
    double sum = 0.0;
    for (std::size_t k = 0; k < g.size(); ++k) sum += g[k] * term(values[k], observed[k]);
    return sum;
  };
  const double level = weighted_sum([&](double y, Index j) { return y - table.mean[j]; });
  const double explained = weighted_sum([&](double, Index j) { return loadings_[j]; });
  result.level_std = std::sqrt(std::max(1.0 - explained, 0.0));
  const End& end = ends_[level > 0.0 ? 1 : 0];
  const double outward = level > 0.0 ? 1.0 : -1.0;

  const double reliability = outward * weighted_sum([&](double, Index j) { return end.slopes[j]; });
  result.slopes = end.slopes / std::max(reliability, kLeastReliability);
  result.slide = kInfinity;
  for (auto row = end.rows.begin(); row != end.rows.end() && result.slide > 0.0; ++row) {
    const double lead = weighted_sum([&](double y, Index j) { return y - table.rows(*row, j); });
    result.slide = std::clamp(outward * lead, 0.0, result.slide);
  }
  const double width = std::hypot(kEdgeWidth, kEdgeWidthPerStd * result.level_std);
  result.exposure = std::erfc((end.edge - std::abs(level)) / (width * std::numbers::sqrt2));
}

}  // namespace skillinfer::adaptive
