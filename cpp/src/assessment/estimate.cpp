#include "assessment/estimate.hpp"

#include <algorithm>
#include <map>

#include "assessment/picking.hpp"
#include "assessment/quantiles.hpp"

namespace skillinfer::assessment {
namespace {

/// What counts as one miss on a continuous feature, in its standard deviations.
constexpr double kContinuousMiss = 0.5;

struct Round {
  double drawn = 0.0;
  double answered = 0.0;
  double variance = 0.0;
  /// What the variance would rise by if half the runs were lost.
  double variance_at_stake = 0.0;
  double weight = 0.0;
  double later_weight = 0.0;

  [[nodiscard]] double share() const { return answered / drawn; }
};

/// Runs without a result are taken as missing at random, as if they had not been drawn.
std::vector<Round> weigh_rounds(const Prior& prior, const Runs& runs) {
  std::vector<Round> rounds(runs.back().round + 1);
  for (const Run& run : runs) {
    if (!run.is_drawn()) continue;
    const auto j = static_cast<Index>(run.feature);
    const double expansion = prior.reference().weights[j] / run.inclusion;
    Round& round = rounds[run.round];
    ++round.drawn;
    round.answered += run.has_value() ? 1.0 : 0.0;
    round.variance = run.draw_variance;
    round.variance_at_stake += expansion * expansion * prior.noise(j) / prior.reference().shrinkage;
  }
  double total = 0.0;
  for (Round& round : rounds) {
    if (round.answered == 0.0) continue;
    const double lost = 1.0 / round.share() - 1.0 + 1e-12;
    round.weight = 1.0 / (round.variance + lost * round.variance_at_stake);
    total += round.weight;
  }
  double later = 0.0;
  for (std::size_t r = rounds.size(); r-- > 0 && total > 0.0;) {
    rounds[r].weight /= total;
    rounds[r].later_weight = later;
    later += rounds[r].weight;
  }
  return rounds;
}

/// The target's features that no draw stands for: too dear, or asked for without a result.
std::vector<Index> out_of_reach(const Reference& reference, const Runs& runs, double dearest) {
  std::vector<bool> is_out(static_cast<std::size_t>(reference.features()));
  for (Index j = 0; j < reference.features(); ++j)
    is_out[static_cast<std::size_t>(j)] = !fits(reference.costs[j], dearest);
  for (const Run& run : runs) is_out[run.feature] = !run.has_value();
  std::vector<Index> features;
  for (Index j = 0; j < reference.features(); ++j) {
    if (is_out[static_cast<std::size_t>(j)] && reference.weights[j] != 0.0) features.push_back(j);
  }
  return features;
}

}  // namespace

double Estimate::variance() const {
  double sum = own_variance;
  for (const auto& [feature, term] : terms) sum += term * term;
  return sum;
}

// Draws that show few misses, or none, understate the variance. With none, a rate of z² / n is
// still plausible (Wilson's bound), and that allowance fades as the misses grow in number.
double Estimate::half_width(double z) const {
  const double seen = variance();
  const double guarded = std::max(seen, seen / 2.0 + z * z * step * step);
  return student_quantile(z, degrees) * std::sqrt(guarded);
}

Estimate& Estimate::operator+=(const Estimate& other) {
  const auto is_exact = [](const Estimate& e) { return e.variance() == 0.0 && e.step == 0.0; };
  if (!is_exact(other))
    degrees = is_exact(*this) ? other.degrees : std::min(degrees, other.degrees);
  value += other.value;
  own_variance += other.own_variance;
  step = std::max(step, other.step);
  largest_step = std::max(largest_step, other.largest_step);
  std::map<std::size_t, double> sums(terms.begin(), terms.end());
  for (const auto& [feature, term] : other.terms) sums[feature] += term;
  terms.assign(sums.begin(), sums.end());
  return *this;
}

double measurement_variance(const Posterior& posterior) {
  double variance = 0.0;
  for (const Run& run : posterior.measured()) {
    const double error =
        posterior.prior().reference().weights[static_cast<Index>(run.feature)] * run.error;
    variance += error * error;
  }
  return variance;
}

Estimate from_draws(const Posterior& posterior, const Runs& runs, double dearest) {
  constexpr double kMany = 1000.0;
  constexpr double kDegreesWithoutDraws = 2.0;
  const Runs& measured = posterior.measured();
  if (measured.empty()) return {};
  const Prior& prior = posterior.prior();
  const Reference& reference = prior.reference();
  const double doubt = std::max(posterior.misfit(), 1.0);
  Estimate estimate{posterior.mean(), {}, measurement_variance(posterior), kMany};
  if (posterior.variance() == 0.0) return estimate;  // all of the target is measured
  const auto draws = static_cast<double>(std::ranges::count_if(measured, &Run::is_drawn));
  if (draws == 0.0) {
    estimate.own_variance += doubt * posterior.variance();
    estimate.degrees = kDegreesWithoutDraws;
    return estimate;
  }

  const std::vector<Round> rounds = weigh_rounds(prior, runs);
  double squares = 0.0;
  double largest_squares = 0.0;
  double fourth_powers = 0.0;
  for (std::size_t k = 0; k < measured.size(); ++k) {
    const Run& run = measured[k];
    if (!run.is_drawn()) continue;
    const Round& round = rounds[run.round];
    const auto j = static_cast<Index>(run.feature);
    const double weight = reference.weights[j];
    const double chance = run.inclusion * round.share();
    // How many unmeasured features it stands for.
    const double others = std::max(round.weight / chance + round.later_weight - 1.0, 0.0);
    const double spread = weight * round.weight * std::sqrt(1.0 - chance) / chance;
    const double residual = posterior.residuals()[static_cast<Index>(k)];
    estimate.value += others * weight * residual;
    estimate.terms.emplace_back(run.feature, spread * residual);
    estimate.own_variance += others * weight * weight * run.error * run.error;
    const double miss = reference.is_binary[run.feature]
                            ? reference.range[j]
                            : kContinuousMiss * std::sqrt(prior.noise(j) / reference.shrinkage);
    const double square = spread * miss * spread * miss;
    squares += square;
    largest_squares += std::pow(spread * std::max(miss, reference.range[j]), 2);
    fourth_powers += square * square;
  }
  estimate.step = std::sqrt(squares / draws);
  estimate.largest_step = std::sqrt(largest_squares / draws);
  // Satterthwaite's count, for draws of unequal weight.
  if (fourth_powers > 0.0) estimate.degrees = squares * squares / fourth_powers;
  estimate.own_variance += doubt * posterior.variance_of(out_of_reach(reference, runs, dearest));
  return estimate;
}

}  // namespace skillinfer::assessment
