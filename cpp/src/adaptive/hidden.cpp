#include "adaptive/hidden.hpp"

#include <algorithm>

namespace skillinfer::adaptive {
namespace {

// Standard deviations that each unit of exposure adds: as a share of the calibrated one, and along
// the trend as a share of the level's uncertainty.
constexpr double kEdgeError = 0.6;
constexpr double kEdgeTrendError = 0.7;
// Those that each unit of distance beyond the table adds: along the trend, and as a share of the
// feature's own spread.
constexpr double kTrendError = 0.4;
constexpr double kNearError = 0.15;
// Far out, the latter rises to this, so that an interval spans both the table and the given values.
constexpr double kFarError = 1.0;
constexpr double kHalfwayDistance = 8.0;
// The share of the variances that are not along the trend that all features have in common. Far
// out, it rises to 1.
constexpr double kCommonShare = 0.8;
// Beyond the edge, much of even the calibrated error is one bias. At full exposure, this share of
// what would be each feature's own becomes common.
constexpr double kBiasShare = 0.6;
// On a wide table a cell's error is mostly noise, which neither grows much at the edge nor adds up.
// So each unit of exposure adds less to it, and the bias is this multiple of the standard error of
// the observed cells' mean.
constexpr double kWideEdgeError = 0.3;
constexpr double kWideBiasError = 1.2;
// So many cells correct the slide that its variance halves at this count.
constexpr double kCellsToHalveSlide = 30.0;

/// The share of a feature's variance that is added for having only n values to learn from: 3.5 at
/// n = 3, 0.3 at 5 and 0.04 at 8. It stands in for the trials, which so few rows cannot supply.
double small_sample_share(double n) { return 40.0 / std::pow(std::max(n, 2.0) - 1.0, 3.5); }

/// A heavy-tailed shape needs a larger std to reach as far as a Gaussian's 90% interval.
double for_tails(const Calibration& calibration) {
  return std::max(kNormalReach * calibration.std_per_half_width, 1.0);
}

/// The share of the calibrated variance that all of a wide table's features have in common. Past
/// the last anchor, it falls as the variance of a mean does.
double wide_common_share(const Blend& blend, double n_observed, double exposure) {
  const double count = std::max(n_observed, 1.0);
  const double learnt = blend.common_share * std::min(blend.count / count, 1.0);
  return 1.0 - (1.0 - learnt) / (1.0 + std::pow(kWideBiasError * exposure, 2) / count);
}

}  // namespace

CellEstimator::CellEstimator(const TrainingSet& training, const Calibration& calibration)
    : training_(training),
      calibration_(calibration),
      prior_mean_(training.scale.clip(training.plain.mean)),
      is_informed_(static_cast<std::size_t>(training.scale.size())) {
  const Index size = training.scale.size();
  regressors_.reset(is_informed_.size(), 0.0);
  cells_ = {RowArray::Zero(size), RowArray::Zero(size), RowArray::Zero(size),
            RowMatrix::Zero(2, size)};
  if (!calibration.twin_anchors.empty()) with_twin_ = cells_;
}

HiddenCells& CellEstimator::estimate(const Query& query) {
  std::fill(is_informed_.begin(), is_informed_.end(), 0);
  for (const Index j : query.observed()) is_informed_.begin()[training_.overlap.block(j)] = 1;
  estimate(query, blend_for(calibration_.anchors, query.n_observed()), cells_);
  if (calibration_.twin_anchors.empty()) return cells_;
  const Blend twin = blend_for(calibration_.twin_anchors, query.n_observed());
  estimate(query, twin, with_twin_);
  mix(cells_, with_twin_, twin_chance(twin.twin_slopes, query.log_distances()));
  return cells_;
}

void CellEstimator::apply(const Query& query, const Blend& blend, HiddenCells& cells) {
  const Indices hidden = query.hidden();
  const Weights weights = blend.stack.weights(query.noise());
  regressors_.reset(hidden.size(), blend.most_surprise);
  for (std::size_t c = 0; c < hidden.size(); ++c) {
    BasePredictions base = query.base_predictions(hidden[c]);
    // The Gaussian was fitted to its own rows, so they surprise it less than their errors warrant.
    if (query.is_training_row())
      base.log_surprise = std::max(base.log_surprise, blend.usual_surprise);
    regressors_.set(c, base);
    cells.mean[hidden[c]] = weights.dot(Weights(base.means.data()));
  }
  regressors_.take_logarithms();
  const Vector& half_widths = regressors_.half_widths(blend.slopes);
  // Under more noise than the trials had, their slopes may narrow a width that should grow.
  const double least_share =
      (1.0 - std::pow(trust_in_trials(query.noise()), 2)) * std::pow(for_tails(calibration_), 2);
  for (std::size_t c = 0; c < hidden.size(); ++c) {
    cells.calibrated[hidden[c]] =
        std::max(std::pow(half_widths[c] * calibration_.std_per_half_width, 2),
                 least_share * query.posterior_variance(hidden[c]));
  }
}

void CellEstimator::estimate(const Query& query, const Blend& blend, HiddenCells& cells) {
  const TrainingSet& training = training_;
  for (RowArray* array : {&cells.mean, &cells.std, &cells.calibrated}) array->setZero();
  cells.loadings.setZero();
  apply(query, blend, cells);

  const auto& [slopes, slide, level_std, exposure] = query.extrapolation();
  const bool is_wide = training.scale.is_wide();
  const auto n_observed = static_cast<double>(query.n_observed());
  const double slide_left =
      is_wide ? slide / std::sqrt(1.0 + n_observed / kCellsToHalveSlide) : slide;
  const double trend_error =
      std::hypot(kEdgeTrendError * exposure * level_std, kTrendError * slide_left);
  const double distance = std::max(slide, query.overshoot());
  const double farness = 1.0 - 1.0 / (1.0 + std::pow(distance / kHalfwayDistance, 2));
  const double distance_share = std::pow(distance * std::lerp(kNearError, kFarError, farness), 2);
  const double added_common_share = std::lerp(kCommonShare, 1.0, farness);
  const double bias_share = kBiasShare * std::pow(exposure / 2.0, 2);
  const double few_rows_share = small_sample_share(blend.n_rows);
  const double edge_share = std::pow((is_wide ? kWideEdgeError : kEdgeError) * exposure, 2);
  const double wide_share = wide_common_share(blend, n_observed, exposure);

  for (const Index j : query.hidden()) {
    const double prior_variance = training.variances[j];
    if (is_informed_.begin()[training.overlap.block(j)] == 0) {
      // No row links it to what was observed, so it is one more draw from its column.
      const double count = training.overlap.count(j);
      cells.mean[j] = prior_mean_[j];
      cells.std[j] = for_tails(calibration_) *
                     std::sqrt(prior_variance * (1.0 + 2.0 / count + small_sample_share(count)));
      cells.calibrated[j] = cells.std[j] * cells.std[j];
      continue;
    }
    const double calibrated = cells.calibrated[j];
    const double added =
        calibrated * edge_share + prior_variance * (distance_share + few_rows_share);
    const double along_trend = trend_error * slopes[j];
    cells.std[j] = std::sqrt(calibrated + added + along_trend * along_trend);
    const double common =
        is_wide ? wide_share * (calibrated + (1.0 - farness) * added) + farness * added
                : std::lerp(blend.common_share * calibrated + added_common_share * added,
                            calibrated + added, bias_share);
    cells.loadings(0, j) = std::sqrt(common) / cells.std[j];
    cells.loadings(1, j) = along_trend / cells.std[j];
  }
}

void mix(HiddenCells& first, const HiddenCells& second, double chance) {
  const auto gap = second.mean - first.mean;
  first.std =
      ((1.0 - chance) * (first.std.square() + chance * gap.square()) + chance * second.std.square())
          .sqrt();
  first.mean += chance * gap;
  first.calibrated = (1.0 - chance) * first.calibrated + chance * second.calibrated;
  first.loadings = (1.0 - chance) * first.loadings + chance * second.loadings;
}

}  // namespace skillinfer::adaptive
