#include "informed/trust_fit.hpp"

#include <Eigen/Cholesky>
#include <numeric>

#include "informed/trust.hpp"
#include "support/random.hpp"

namespace skillinfer::informed {
namespace {

// A new entity may lack some of its sources, so in one of this many trials each goes at even odds.
constexpr std::size_t kTrialsPerOmission = 5;
constexpr std::size_t kLeastTrials = 30;
constexpr std::size_t kImpostorTrials = 120;  // at each anchor
constexpr double kLeastLikenessShare = 0.02;
constexpr double kMostLikenessShare = 0.9;
constexpr double kMostWeight = 1.5;
// A pull of the corrections' weights toward 0 that is worth this many entities.
constexpr double kDoubtfulEntities = 3.0;
// A cell's weight in the least squares is 1 / √(a mix of its own squared error and its entity's).
constexpr double kOwnErrorShare = 0.3;
constexpr double kLeastErrorShare = 0.02;
constexpr double kWidthRidge = 0.02;  // for each cell
// An inner fold lacks a fifth of every family, so this share of the trials is about 90% of queries.
constexpr double kCoverage = 0.89;
// Kriging rests less on the closest relatives.
constexpr double kSparseCoverage = 0.9;
// Trials in which the revision fades do not set its widths.
constexpr double kLeastReach = 0.5;
// The revision's own interval is kept from vanishing where the baseline's share alone would cover.
constexpr double kLeastNeededShare = 0.5;

struct Case {
  const Retrial& trial;
  const Evidence& evidence;
  double reach;  // the trial's, times the chance that it is genuine
};

double order_statistic(std::vector<double> values, double share) {
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

RowArray errors_under(const Trust& trust, const Case& each) {
  return each.trial.errors - each.reach * trust.shift(each.evidence);
}

/// Reweighted least squares, with each weight between 0 and the most. In a sparse table, errors are
/// relative to the baseline's: else those of its thinnest features would decide.
void fit_blend(std::span<const Case> cases, bool is_sparse, Trust& trust) {
  std::vector<std::int64_t> clusters;
  double floor = 1e-18;
  for (const Case& each : cases) {
    clusters.push_back(each.trial.cluster);
    floor +=
        kLeastErrorShare * each.trial.errors.square().mean() / static_cast<double>(cases.size());
  }
  std::sort(clusters.begin(), clusters.end());
  const auto n_entities =
      static_cast<double>(std::unique(clusters.begin(), clusters.end()) - clusters.begin());
  Eigen::Vector4d weights = Eigen::Vector4d::Zero();
  for (int round = 0; round < 3; ++round) {
    Eigen::Matrix4d gram = Eigen::Matrix4d::Zero();
    Eigen::Vector4d moments = Eigen::Vector4d::Zero();
    for (const Case& each : cases) {
      const RowArray squares = errors_under(trust, each).square();
      const RowArray own = kOwnErrorShare * each.trial.is_continuous;
      RowArray relevance = (own * squares + (1.0 - own) * squares.mean() + floor).rsqrt() /
                           static_cast<double>(squares.size());
      if (is_sparse) relevance *= (each.trial.baseline.variance + floor).rsqrt();
      const double kinship = trust.kinship(each.evidence);
      for (Index c = 0; c < squares.size(); ++c) {
        const Eigen::Vector2d corrections = each.reach * each.evidence.corrections.col(c);
        const Eigen::Vector4d terms((1.0 - kinship) * corrections[0],
                                    (1.0 - kinship) * corrections[1], kinship * corrections[0],
                                    kinship * corrections[1]);
        gram += relevance[c] * terms * terms.transpose();
        moments += relevance[c] * each.trial.errors[c] * terms;
      }
    }
    gram.diagonal().array() += kDoubtfulEntities / n_entities * gram.diagonal().maxCoeff() + 1e-300;
    for (int sweep = 0; sweep < 50; ++sweep) {
      for (Index w = 0; w < weights.size(); ++w)
        weights[w] = std::clamp(weights[w] + (moments[w] - gram.row(w).dot(weights)) / gram(w, w),
                                0.0, kMostWeight);
    }
    trust.for_strangers = weights.head<kCorrections>();
    trust.for_siblings = weights.tail<kCorrections>();
  }
}

struct WidthCells {
  WidthTerms terms;
  RowArray errors;  // over the baseline's half widths
  RowArray needed;  // the ratio of widths with which the mixture's interval just covers
};

WidthCells width_cells(std::span<const Case> cases, const Trust& trust, double reach_in_stds) {
  const bool only_binary = std::all_of(cases.begin(), cases.end(), [](const Case& each) {
    return each.trial.is_binary.minCoeff() > 0.0;
  });
  Index most = 0;
  for (const Case& each : cases) most += each.trial.errors.size();
  WidthCells cells{WidthTerms(kWidthTerms, most), RowArray(most), RowArray(most)};
  Index count = 0;
  for (const Case& each : cases) {
    if (each.reach < kLeastReach) continue;
    const WidthTerms own = trust.width_terms(each.evidence, each.trial.baseline);
    const RowArray precisions = each.trial.baseline.variance.inverse();
    const RowArray sizes =
        errors_under(trust, each).abs() * precisions.sqrt() / reach_in_stds + 1e-9;
    // error² = 1 + reach (ratio² − 1 + (1 − reach) shift²)
    const RowArray squares = 1.0 + (sizes.square() - 1.0) / each.reach -
                             (1.0 - each.reach) * trust.shift(each.evidence).square() * precisions;
    for (Index c = 0; c < sizes.size(); ++c) {
      if (each.trial.is_binary[c] > 0.0 && !only_binary)
        continue;  // its mean fixes its distribution
      cells.terms.col(count) = own.col(c);
      cells.errors[count] = sizes[c];
      cells.needed[count++] =
          std::max(std::sqrt(std::max(squares[c], 0.0)), kLeastNeededShare * sizes[c]);
    }
  }
  return {cells.terms.leftCols(count), cells.errors.head(count), cells.needed.head(count)};
}

/// E|error| = exp(slopes · terms) by Fisher scoring. Then the constant and the kinship's slope are
/// moved until strangers and siblings are each covered as often as wanted.
bool fit_widths(std::span<const Case> cases, double reach_in_stds, double coverage, Trust& trust) {
  using Slopes = Eigen::Matrix<double, kWidthTerms, 1>;
  const auto [terms, errors, needed] = width_cells(cases, trust, reach_in_stds);
  if (errors.size() < static_cast<Index>(kLeastTrials)) return false;
  const auto inputs = terms.matrix();
  Slopes ridge = Slopes::Constant(kWidthRidge * static_cast<double>(errors.size()));
  ridge[0] = 0.0;
  Eigen::Matrix<double, kWidthTerms, kWidthTerms> information =
      inputs.lazyProduct(inputs.transpose());
  information.diagonal() += ridge;
  const auto solver = information.llt();
  Slopes slopes = Slopes::Unit(0) * std::log(errors.mean());
  const auto left = [&](const RowArray& sizes) {
    const RowArray logs = slopes.transpose().lazyProduct(inputs);
    return RowArray(sizes * (-logs).exp());
  };
  for (int round = 0; round < 8; ++round) {
    const Eigen::VectorXd misses = left(errors).min(6.0).transpose() - 1.0;
    slopes += solver.solve(inputs * misses - ridge.cwiseProduct(slopes));
  }

  const RowArray ratios = left(needed);
  const RowArray kinships = terms.row(1);
  const double middle = kinships.mean();
  std::array<std::vector<double>, 2> halves;
  std::array<double, 2> centres{};
  for (Index c = 0; c < ratios.size(); ++c) {
    const std::size_t half = kinships[c] > middle ? 1 : 0;
    halves[half].push_back(ratios[c]);
    centres[half] += kinships[c];
  }
  if (std::min(halves[0].size(), halves[1].size()) >= 10 * kLeastTrials) {
    const double run = centres[1] / static_cast<double>(halves[1].size()) -
                       centres[0] / static_cast<double>(halves[0].size());
    slopes[1] +=
        std::log(order_statistic(halves[1], coverage) / order_statistic(halves[0], coverage)) / run;
  }
  const RowArray rest = left(needed);
  slopes[0] += std::log(order_statistic({rest.begin(), rest.end()}, coverage));
  trust.slopes = slopes;
  const RowArray logs = slopes.transpose().lazyProduct(inputs);
  trust.least_log_ratio = std::min(order_statistic({logs.begin(), logs.end()}, 0.01), 0.0);
  return true;
}

Trust fit_anchor(std::span<const Case> cases, bool is_sparse, double reach_in_stds) {
  if (cases.size() < kLeastTrials) return {};
  std::vector<double> likenesses;
  likenesses.reserve(cases.size());
  for (const Case& each : cases) likenesses.push_back(each.evidence.likeness);
  Trust trust{order_statistic(likenesses, kLeastLikenessShare),
              order_statistic(likenesses, kMostLikenessShare)};
  // Where all trials are about as alike, as in categories, their differences are rounding.
  trust.most_likeness = std::max(trust.most_likeness, trust.least_likeness + 0.1);
  fit_blend(cases, is_sparse, trust);
  const double coverage = is_sparse ? kSparseCoverage : kCoverage;
  return fit_widths(cases, reach_in_stds, coverage, trust) ? trust : Trust{};
}

/// From the `own` trials of one anchor, some of which are run again with a stranger's labels.
ImpostorSlopes fit_impostors(const Retrials& trials, std::span<const std::size_t> own,
                             std::span<const Evidence> evidence, std::span<const double> weights,
                             const Execution& execution) {
  const std::size_t n_labels = weights.size() - 2;
  if (as_eigen(weights.first(n_labels)).sum() == 0.0) return no_impostors();
  std::vector<std::size_t> chosen(std::min(own.size(), kImpostorTrials));
  for (std::size_t k = 0; k < chosen.size(); ++k) chosen[k] = own[k * own.size() / chosen.size()];
  const auto swap = [&](std::size_t k, Entity& entity) {
    std::copy_n(trials.stranger_to(chosen[k]).entity.begin(), n_labels, entity.begin());
  };
  std::vector<ImpostorTerms> genuine;
  genuine.reserve(own.size());
  for (const std::size_t k : own) genuine.push_back(impostor_terms(evidence[k]));
  std::vector<ImpostorTerms> impostors;
  for (const Evidence& each : trials.run(chosen, weights, swap, execution)) {
    if (each.exists) impostors.push_back(impostor_terms(each));
  }
  return fit_impostor_slopes(genuine, impostors);
}

}  // namespace

std::vector<double> fit_trust(const Retrials& trials, std::span<const double> weights,
                              double reach_in_stds, std::uint64_t seed,
                              const Execution& execution) {
  std::vector<std::size_t> all(trials.all().size());
  std::iota(all.begin(), all.end(), std::size_t{0});
  const bool has_several = (as_eigen(weights) > 0.0).count() > 1;
  const auto omit = [&](std::size_t k, Entity& entity) {
    if (!has_several || k % kTrialsPerOmission > 0) return;
    Random random{seed, k};
    for (std::size_t source = 0; source + 1 < entity.size(); ++source) {
      if (random.uniform() < 0.5) entity[source] = {};
    }
  };
  const std::vector<Evidence> evidence = trials.run(all, weights, omit, execution);
  std::vector<double> packed;
  for (std::size_t anchor = 0; anchor < trials.counts().size(); ++anchor) {
    std::vector<std::size_t> own;
    std::copy_if(all.begin(), all.end(), std::back_inserter(own), [&](std::size_t k) {
      return trials.all()[k].anchor == anchor && evidence[k].exists;
    });
    const ImpostorSlopes slopes =
        anchor > 0 ? fit_impostors(trials, own, evidence, weights, execution) : no_impostors();
    std::vector<Case> cases;
    for (const std::size_t k : own) {
      const Retrial& trial = trials.all()[k];
      const double genuine = 1.0 - impostor_chance(slopes, impostor_terms(evidence[k]));
      cases.push_back({trial, evidence[k], trial.reach * genuine});
    }
    Trust trust = fit_anchor(cases, trials.is_kriged(), reach_in_stds);
    trust.impostor_slopes = slopes;
    pack(trials.counts()[anchor], trust, packed);
  }
  return packed;
}

}  // namespace skillinfer::informed
