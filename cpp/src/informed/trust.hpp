// How far the evidence moves a mean, and how it changes the error's width.
#pragma once

#include "informed/evidence.hpp"
#include "informed/impostor.hpp"

namespace skillinfer::informed {

/// The share of the revision that holds for a query: 1 well inside the table, and 0 from its edge
/// on, where only the adaptive method's own widths are known to hold. It also falls with noise
/// beyond what the trials had.
double reach_of(const adaptive::Observation& observation, double exposure, double overshoot);

/// A constant, the kinship, the process's std over the baseline's, its surprise, the size of the
/// corrections, and the kriging's open share.
inline constexpr Index kWidthTerms = 6;
using WidthTerms = Eigen::Array<double, kWidthTerms, Eigen::Dynamic>;

/// For one count of observed features. The default changes nothing.
struct Trust {
  /// The likeness of the least and of the most alike trials, but for a few.
  double least_likeness = 0.0;
  double most_likeness = 1.0;
  /// The weights of the corrections, at each of those.
  Eigen::Array2d for_strangers = Eigen::Array2d::Zero();
  Eigen::Array2d for_siblings = Eigen::Array2d::Zero();
  Eigen::Array<double, kWidthTerms, 1> slopes = Eigen::Array<double, kWidthTerms, 1>::Zero();
  double least_log_ratio = 0.0;  ///< no width is narrowed further than the trials' were
  ImpostorSlopes impostor_slopes = no_impostors();

  /// 0 at the least likeness and below, 1 at the most and above.
  [[nodiscard]] double kinship(const Evidence& evidence) const;
  /// 1 down to the least likeness. Below, the trials do not vouch for the revision, and it fades.
  [[nodiscard]] double vouched(const Evidence& evidence) const;
  /// The chance that the labels are the entity's own. The revision counts by that much.
  [[nodiscard]] double genuine(const Evidence& evidence) const;
  [[nodiscard]] Eigen::Array2d blend(const Evidence& evidence) const;
  [[nodiscard]] RowArray shift(const Evidence& evidence) const;
  [[nodiscard]] WidthTerms width_terms(const Evidence& evidence, const Baseline& baseline) const;
  /// log of the calibrated standard deviation over the baseline's.
  [[nodiscard]] RowArray log_ratio(const Evidence& evidence, const Baseline& baseline) const;
};

void pack(double count, const Trust& trust, std::vector<double>& packed);

/// The anchors' trusts, interpolated in log(1 + count).
Trust trust_for(std::span<const double> packed, std::size_t n_observed);

}  // namespace skillinfer::informed
