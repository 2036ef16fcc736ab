#include "assessment/prior.hpp"

namespace skillinfer::assessment {
namespace {

/// The factors' standard deviations, by subject.
struct Scales {
  double rows;      // of what the rows leave of their lines
  double level;     // of the rows' levels
  double cluster;   // of a feature's own spread
  double shift;     // of a feature's range
  double headroom;  // of what a feature's mean leaves below its highest value
  double spread;    // of a feature's own spread
};

Scales scales_of(Subject subject) {
  if (subject == Subject::kInside) return {1.4, 1.5, 0.12, 0.0, 0.0, 0.0};
  if (subject == Subject::kAny) return {0.55, 0.7, 0.2, 0.07, 0.2, 0.3};
  return {0.55, 1.0, 0.2, 0.0, 0.0, 0.0};
}

/// The share of a baseline's surprise that a difference may undo or repeat.
constexpr double kSurpriseScale = 0.5;

}  // namespace

Prior::Prior(const Reference& reference, const LocalModel& local, Subject subject,
             std::span<const double> baseline)
    : reference_(&reference),
      local_(&local),
      subject_(subject),
      baseline_(baseline),
      row_scales_(scales_of(subject).rows *
                  (local.row_weights * (1.0 - reference.shrinkage)).cwiseSqrt()),
      offsets_(reference.levels.array() - local.centre),
      mean_offset_(subject == Subject::kInside ? offsets_.mean() : 0.0) {}

double Prior::mean(Index j) const {
  if (subject_ == Subject::kDifference) return 0.0;
  return local_->mean[j] + local_->slope[j] * mean_offset_;
}

double Prior::noise(Index j) const { return reference_->shrinkage * local_->variance[j]; }

double Prior::surprise(Index j) const {
  if (baseline_.empty()) return 0.0;
  const double expected = local_->mean[j] + local_->slope[j] * (local_->knot - local_->centre);
  const double gap = baseline_[static_cast<std::size_t>(j)] - expected;
  return std::isnan(gap) ? 0.0 : gap;
}

template <class Add>
void Prior::for_other_factors(Index j, Add add) const {
  const Scales scales = scales_of(subject_);
  const double own = std::sqrt(local_->variance[j]);
  const double headroom = reference_->least[j] + reference_->range[j] - local_->mean[j];
  add(rows(), scales.level * reference_->level_std * local_->slope[j]);
  add(rows() + 1, scales.shift * reference_->range[j]);
  add(rows() + 2, scales.headroom * headroom);
  add(rows() + 3, scales.spread * own);
  add(rows() + 4, kSurpriseScale * surprise(j));
  for (const Index cluster : reference_->clusters.of_feature[static_cast<std::size_t>(j)])
    add(rows() + kSingle + cluster, scales.cluster * own);
}

RowMatrix Prior::loadings(std::span<const Index> features) const {
  RowMatrix result = RowMatrix::Zero(std::ssize(features), factors());
  for (Index k = 0; k < result.rows(); ++k) {
    const Index j = features[static_cast<std::size_t>(k)];
    const auto line = local_->mean[j] + local_->slope[j] * offsets_.array();
    result.row(k).head(rows()) =
        (reference_->cells.row(j).transpose().array() - line) * row_scales_.array();
    for_other_factors(j, [&](Index factor, double loading) { result(k, factor) = loading; });
  }
  return result;
}

Eigen::VectorXd Prior::project(const Eigen::VectorXd& a) const {
  const Eigen::VectorXd mix = row_scales_.cwiseProduct(a.head(rows()));
  Eigen::VectorXd result = reference_->cells * mix;
  result -= mix.sum() * local_->mean + mix.dot(offsets_) * local_->slope;
  for (Index j = 0; j < result.size(); ++j)
    for_other_factors(j, [&](Index factor, double loading) { result[j] += loading * a[factor]; });
  return result;
}

// A row's level is its weighted sum, so what the line leaves of it sums to nothing.
Eigen::VectorXd Prior::target_loadings() const {
  Eigen::VectorXd result = Eigen::VectorXd::Zero(factors());
  for (Index j = 0; j < reference_->features(); ++j) {
    const double weight = reference_->weights[j];
    for_other_factors(j, [&](Index factor, double loading) { result[factor] += weight * loading; });
  }
  return result;
}

}  // namespace skillinfer::assessment
