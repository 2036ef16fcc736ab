#include "assessment/picking.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace skillinfer::assessment {
namespace {

/// A free feature counts as costing this share of the allowance.
constexpr double kLeastCost = 1e-12;
constexpr std::size_t kShortlist = 256;
/// A question's variance is mostly p (1 − p) at the entity's own chance, and partly the table's.
constexpr double kWeightOfChance = 0.8;
/// Of the mean variance; added to each feature's.
constexpr double kDefensiveShare = 0.3;

std::vector<bool> mark_asked(const Runs& asked, Index features) {
  std::vector<bool> is_asked(static_cast<std::size_t>(features), false);
  for (const Run& run : asked) is_asked[run.feature] = true;
  return is_asked;
}

/// The greedy search looks only at those that are best on their own, several for each to be picked.
std::vector<Index> shortlist(const Posterior& posterior, const Eigen::VectorXd& covariance,
                             const Runs& asked, Allowance allowance) {
  const Reference& reference = posterior.prior().reference();
  const std::vector<bool> is_asked = mark_asked(asked, reference.features());
  std::vector<std::pair<double, Index>> ranked;
  for (Index j = 0; j < reference.features(); ++j) {
    if (is_asked[static_cast<std::size_t>(j)] || !fits(reference.costs[j], allowance.most))
      continue;
    const double cost = std::max(reference.costs[j], kLeastCost * allowance.most);
    ranked.emplace_back(-covariance[j] * covariance[j] / (posterior.prior().noise(j) * cost), j);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<Index> features;
  double cost = 0.0;
  for (const auto& [merit, j] : ranked) {
    if (features.size() >= kShortlist && cost > 2.0 * allowance.wanted) break;
    features.push_back(j);
    cost += reference.costs[j];
  }
  return features;
}

/// min(1, c × size), with c such that the expected cost is as wanted and one is drawn at least.
Eigen::ArrayXd inclusion_chances(const Eigen::ArrayXd& sizes, const Eigen::ArrayXd& costs,
                                 double wanted) {
  std::vector<Index> order(static_cast<std::size_t>(sizes.size()));
  std::iota(order.begin(), order.end(), Index{0});
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return sizes[a] > sizes[b]; });
  std::vector<double> rest(order.size() + 1, 0.0);
  for (std::size_t k = order.size(); k-- > 0;)
    rest[k] = rest[k + 1] + sizes[order[k]] * costs[order[k]];
  for (std::size_t k = 0; k < order.size() && rest[k] > 0.0; ++k) {
    const double factor = std::max(wanted / rest[k], 1.0 / sizes.sum());
    if (factor * sizes[order[k]] < 1.0 - 1e-9) return (factor * sizes).min(1.0);
    wanted -= costs[order[k]];
  }
  return Eigen::ArrayXd::Ones(sizes.size());
}

}  // namespace

double cost_of(const Runs& runs, const Reference& reference) {
  double cost = 0.0;
  for (const Run& run : runs) cost += reference.costs[static_cast<Index>(run.feature)];
  return cost;
}

// Measuring j lowers the target's variance by cov(target, y[j])² / var(y[j]).
Runs choose(const Posterior& posterior, const Runs& asked, Allowance allowance) {
  const Prior& prior = posterior.prior();
  const Eigen::VectorXd with_target = posterior.covariance_with_target();
  const std::vector<Index> features = shortlist(posterior, with_target, asked, allowance);
  const RowMatrix loadings = prior.loadings(features);
  const Eigen::MatrixXd pulls = posterior.times_covariance(loadings.transpose());
  Eigen::VectorXd covariance = with_target(features);
  Eigen::VectorXd costs = prior.reference().costs(features);
  Eigen::VectorXd variance(costs.size());
  for (Index k = 0; k < costs.size(); ++k) {
    variance[k] = prior.noise(features[static_cast<std::size_t>(k)]) +
                  std::max(loadings.row(k).dot(pulls.col(k)), 0.0);
  }
  Runs chosen;
  std::vector<Eigen::VectorXd> updates;
  for (double spent = 0.0;;) {
    const double limit = chosen.empty() ? allowance.most : allowance.wanted;
    Index best = -1;
    double best_merit = -1.0;
    for (Index k = 0; k < costs.size(); ++k) {
      if (!fits(spent + costs[k], limit)) continue;
      const double cost = std::max(costs[k], kLeastCost * allowance.most);
      const double merit = covariance[k] * covariance[k] / (variance[k] * cost);
      if (merit > best_merit) std::tie(best, best_merit) = std::pair(k, merit);
    }
    if (best < 0) return chosen;
    chosen.push_back(
        {.feature = static_cast<std::size_t>(features[static_cast<std::size_t>(best)])});
    spent += std::exchange(costs[best], kNaN);
    Eigen::VectorXd update = loadings * pulls.col(best);
    for (const Eigen::VectorXd& earlier : updates) update -= earlier[best] * earlier;
    const double scale = 1.0 / std::sqrt(variance[best]);
    update *= scale;
    covariance -= (covariance[best] * scale) * update;
    variance -= update.cwiseAbs2();
    updates.push_back(std::move(update));
  }
}

Eigen::VectorXd expected_misses(const Posterior& posterior) {
  const Prior& prior = posterior.prior();
  const Reference& reference = prior.reference();
  const Eigen::VectorXd predictions = posterior.predictions();
  Eigen::VectorXd shares(reference.features());  // of the squared range
  for (Index j = 0; j < shares.size(); ++j) {
    const double range = reference.range[j];
    shares[j] = prior.noise(j) / (reference.shrinkage * range * range);
    if (!reference.is_binary[static_cast<std::size_t>(j)] || posterior.measured().empty()) continue;
    const double chance = std::clamp((predictions[j] - reference.least[j]) / range, 0.0, 1.0);
    shares[j] += kWeightOfChance * (chance * (1.0 - chance) - shares[j]);
  }
  return (shares.array() + kDefensiveShare * shares.mean()) * reference.range.array().square();
}

Runs draw(const Reference& reference, const Eigen::VectorXd& misses, const Eigen::VectorXd& costs,
          const Runs& asked, Allowance allowance, Random& random) {
  const std::vector<bool> is_asked = mark_asked(asked, reference.features());
  std::vector<Index> frame;
  for (const Index j : reference.clusters.order) {
    if (!is_asked[static_cast<std::size_t>(j)] && reference.weights[j] != 0.0 &&
        fits(costs[j], allowance.most))
      frame.push_back(j);
  }
  if (frame.empty()) return {};
  // Shuffling short stretches keeps neighbours alike, and breaks any period in their order.
  constexpr std::size_t kStretch = 8;
  for (std::size_t k = 0; k < frame.size(); ++k)
    std::swap(frame[k], frame[k - random.below(k % kStretch + 1)]);

  const Eigen::ArrayXd prices = costs(frame).array().max(kLeastCost * allowance.most + 1e-300);
  const Eigen::ArrayXd variances =
      reference.weights(frame).array().square() * misses(frame).array();
  const Eigen::ArrayXd chances =
      inclusion_chances((variances / prices).sqrt(), prices, allowance.wanted);
  Runs drawn;
  double position = random.uniform();
  double cost = 0.0;
  for (std::size_t k = 0; k < frame.size(); ++k) {
    const double chance = chances[static_cast<Index>(k)];
    position += chance;
    if (position < 1.0) continue;
    position -= 1.0;
    drawn.push_back({.feature = static_cast<std::size_t>(frame[k]), .inclusion = chance});
    cost += costs[frame[k]];
  }
  // Costs differ, so a draw may come out too dear. It is thinned at random.
  const auto before = static_cast<double>(drawn.size());
  while (drawn.size() > 1 && !fits(cost, allowance.most)) {
    const auto dropped = drawn.begin() + static_cast<Index>(random.below(drawn.size()));
    cost -= costs[static_cast<Index>(dropped->feature)];
    drawn.erase(dropped);
  }
  const double kept = static_cast<double>(drawn.size()) / std::max(before, 1.0);
  const double variance = (variances * ((kept * chances).inverse() - 1.0)).sum();
  for (Run& run : drawn) {
    run.inclusion *= kept;
    run.draw_variance = variance;
  }
  return drawn;
}

}  // namespace skillinfer::assessment
