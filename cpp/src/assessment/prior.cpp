#include "assessment/prior.hpp"

#include "assessment/tune.hpp"

namespace skillinfer::assessment {

Prior::Prior(const Reference& reference, const LocalModel& local, Subject subject,
             std::span<const double> baseline)
    : reference_(&reference),
      local_(&local),
      subject_(subject),
      baseline_(baseline),
      row_scales_((local.row_weights * (1.0 - reference.shrinkage) * (subject == Subject::kDifference ? TUNE("drows", 1) : subject == Subject::kAny ? TUNE("rowsa", 0.3) : TUNE("rows", 2))).cwiseSqrt()),
      offsets_(reference.levels.array() - local.centre),
      mean_offset_(offsets_.mean() * (subject == Subject::kAny ? TUNE("off", 0) : 1.0)) {}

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
  const double own = std::sqrt(local_->variance[j]);
  add(rows(), (subject_ == Subject::kDifference ? TUNE("dlev", 1) : subject_ == Subject::kAny ? TUNE("leva", 0.7) : TUNE("lev", 1.5)) * reference_->level_std * local_->slope[j]);
  add(rows() + 1, subject_ == Subject::kAny ? TUNE("tau", 0.07) * reference_->range[j] : 0.0);
  add(rows() + 2, 0.5 * surprise(j));
  const bool any = subject_ == Subject::kAny;
  add(rows() + 3, any ? TUNE("head", 0.2) * (reference_->least[j] + reference_->range[j] - local_->mean[j]) : 0.0);
  add(rows() + 4, any ? TUNE("own", 0.3) * own : 0.0);
  for (const Index cluster : reference_->clusters.of_feature[static_cast<std::size_t>(j)])
    add(rows() + kSingle + cluster, (subject_ == Subject::kInside ? TUNE("cs", 0.12) : TUNE("cso", 0.2)) * own);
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
