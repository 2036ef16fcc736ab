#include "informed/trust.hpp"

#include "adaptive/trials.hpp"
#include "support/require.hpp"

namespace skillinfer::informed {
namespace {

// The revision is whole up to the first of these exposures, and gone at the second.
constexpr double kInsideExposure = 0.5;
constexpr double kOutsideExposure = 1.0;
constexpr double kOutsideOvershoot = 0.5;
// Nothing is vouched for at this share of the trials' least likeness.
constexpr double kStrangerShare = 0.6;

constexpr Index kPackedSize = 4 + 2 * kCorrections + kWidthTerms + kImpostorTerms;
using Packed = Eigen::Array<double, kPackedSize, 1>;

/// 0 up to `low`, 1 from `high` on.
double ramp(double value, double low, double high) {
  if (value >= high) return 1.0;
  return value <= low ? 0.0 : (value - low) / (high - low);
}

}  // namespace

double reach_of(const adaptive::Observation& observation, double exposure, double overshoot) {
  if (observation.features().empty()) return 1.0;
  const double noise = std::sqrt(observation.noise_variances().mean());
  return (1.0 - ramp(exposure, kInsideExposure, kOutsideExposure)) *
         (1.0 - ramp(overshoot, 0.0, kOutsideOvershoot)) * adaptive::kHighNoise /
         std::max(noise, adaptive::kHighNoise);
}

double Trust::kinship(const Evidence& evidence) const {
  return ramp(evidence.likeness, least_likeness, most_likeness);
}

double Trust::vouched(const Evidence& evidence) const {
  return ramp(evidence.likeness, kStrangerShare * least_likeness, least_likeness);
}

double Trust::genuine(const Evidence& evidence) const {
  return 1.0 - impostor_chance(impostor_slopes, impostor_terms(evidence));
}

Eigen::Array2d Trust::blend(const Evidence& evidence) const {
  return for_strangers + kinship(evidence) * (for_siblings - for_strangers);
}

RowArray Trust::shift(const Evidence& evidence) const {
  return (evidence.corrections.colwise() * blend(evidence)).colwise().sum();
}

WidthTerms Trust::width_terms(const Evidence& evidence, const Baseline& baseline) const {
  WidthTerms terms(kWidthTerms, baseline.mean.size());
  const RowArray precisions = baseline.variance.inverse();
  const RowArray relative = evidence.variance * precisions;
  const RowArray corrections = evidence.corrections.square().colwise().sum() * precisions + 1.0;
  terms.row(0).setOnes();
  terms.row(1).setConstant(kinship(evidence));
  terms.row(2) = RowArray(0.5 * relative.log());
  terms.row(3).setConstant(evidence.log_surprise);
  terms.row(4) = RowArray(0.5 * corrections.log());
  terms.row(5) = evidence.open_share - 1.0;
  return terms;
}

RowArray Trust::log_ratio(const Evidence& evidence, const Baseline& baseline) const {
  return (width_terms(evidence, baseline).colwise() * slopes).colwise().sum().max(least_log_ratio);
}

void pack(double count, const Trust& trust, std::vector<double>& packed) {
  Packed row;
  row << count, trust.least_likeness, trust.most_likeness, trust.least_log_ratio,
      trust.for_strangers, trust.for_siblings, trust.slopes, trust.impostor_slopes;
  packed.insert(packed.end(), row.begin(), row.end());
}

Trust trust_for(std::span<const double> packed, std::size_t n_observed) {
  require(!packed.empty() && packed.size() % kPackedSize == 0,
          "the informed model's trust is damaged");
  const double place = std::log1p(static_cast<double>(n_observed));
  Packed row(packed.data());
  for (std::size_t next = kPackedSize; next < packed.size(); next += kPackedSize) {
    const Packed above(&packed[next]);
    const double share = ramp(place, std::log1p(row[0]), std::log1p(above[0]));
    row += share * (above - row);
    if (share < 1.0) break;
  }
  return {row[1],
          row[2],
          row.segment<kCorrections>(4),
          row.segment<kCorrections>(4 + kCorrections),
          row.segment<kWidthTerms>(4 + 2 * kCorrections),
          row[3],
          row.tail<kImpostorTerms>()};
}

}  // namespace skillinfer::informed
