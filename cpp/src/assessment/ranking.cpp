#include "assessment/ranking.hpp"

#include <algorithm>
#include <map>

#include "support/parallel.hpp"

namespace skillinfer::assessment {
namespace {

constexpr Index kSimulations = 2000;
constexpr Index kFewestForField = 5;
/// A standard deviation is read off the interval at this z, which allows for few draws.
constexpr double kTypicalBound = 1.645;

Eigen::ArrayXd normals(Random& random) {
  Eigen::ArrayXd values(kSimulations);
  for (double& value : values) value = random.normal();
  return values;
}

double effective_variance(const Estimate& estimate) {
  return std::pow(estimate.half_width(kTypicalBound) / kTypicalBound, 2);
}

}  // namespace

std::vector<double> chances_of_best(const std::vector<Estimate>& estimates, Random random,
                                    const Execution& execution) {
  // Features that several entities were drawn on, with each one's term.
  std::map<std::size_t, std::vector<std::pair<Index, double>>> shared;
  Eigen::ArrayXXd values(kSimulations, std::ssize(estimates));
  for (Index e = 0; e < values.cols(); ++e) {
    poll(execution);
    const Estimate& estimate = estimates[static_cast<std::size_t>(e)];
    double own = effective_variance(estimate);
    for (const auto& [feature, term] : estimate.terms) {
      shared[feature].emplace_back(e, term);
      own -= term * term;
    }
    values.col(e) = estimate.value + std::sqrt(std::max(own, 0.0)) * normals(random);
    if (std::isnan(estimate.value)) values.col(e) = -kInfinity;
  }
  for (const auto& [feature, terms] : shared) {
    poll(execution);
    const Eigen::ArrayXd error = normals(random);
    for (const auto& [e, term] : terms) values.col(e) += term * error;
  }
  const Eigen::ArrayXd highest = values.rowwise().maxCoeff();
  const Eigen::ArrayXd least_winning = highest - 1e-12 * highest.abs();
  const Eigen::ArrayXXd wins = ((values.colwise() - least_winning) >= 0.0).cast<double>();
  const Eigen::ArrayXd winners = wins.rowwise().sum();
  std::vector<double> chances;
  for (Index e = 0; e < values.cols(); ++e) {
    const bool is_known = !std::isnan(estimates[static_cast<std::size_t>(e)].value);
    chances.push_back(is_known ? (wins.col(e) / winners).mean() : kNaN);
  }
  return chances;
}

std::vector<Estimate> shrunk_to_field(std::vector<Estimate> estimates) {
  std::vector<double> known;
  for (const Estimate& estimate : estimates) {
    if (!std::isnan(estimate.value)) known.push_back(estimate.value);
  }
  const auto values = Eigen::Map<const Eigen::ArrayXd>(known.data(), std::ssize(known));
  if (values.size() < kFewestForField) return estimates;
  const double mean = values.mean();
  const double spread = (values - mean).square().sum() / static_cast<double>(values.size() - 1);
  for (Estimate& estimate : estimates) {
    const double variance = effective_variance(estimate);
    if (!(variance > 0.0)) continue;
    const double kept = spread / (spread + variance);
    estimate.value = mean + kept * (estimate.value - mean);
    estimate.own_variance *= kept;
    estimate.step *= std::sqrt(kept);
    for (auto& [feature, term] : estimate.terms) term *= std::sqrt(kept);
  }
  return estimates;
}

double lead(const Estimate& first, const Estimate& second) {
  Estimate difference = second;
  difference.value = -difference.value;
  for (auto& [feature, term] : difference.terms) term = -term;
  difference += first;
  return difference.value / std::sqrt(effective_variance(difference) + 1e-300);
}

}  // namespace skillinfer::assessment
