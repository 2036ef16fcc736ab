#include "assessment/local_model.hpp"

#include <algorithm>

#include "support/parallel.hpp"

namespace skillinfer::assessment {
namespace {

constexpr std::size_t kKnots = 13;
constexpr int kLevelSteps = 3;
/// In standard deviations of the level.
constexpr double kBandwidth = 0.8;
constexpr double kEffectiveRows = 25.0;
constexpr double kEvenShare = 0.05;
/// Of the features' mean variance: one on which the rows agree may still surprise.
constexpr double kVarianceFloor = 0.25;

/// A Gaussian kernel, widened until it holds enough rows, and a little of every other row.
Eigen::VectorXd kernel_weights(const Reference& reference, const Eigen::VectorXd& is_used,
                               double knot) {
  Eigen::VectorXd even = is_used / is_used.sum();
  if (!(reference.level_std > 0.0)) return even;
  const double enough = std::min(kEffectiveRows, is_used.sum() / 2.0);
  const Eigen::ArrayXd squares = ((reference.levels.array() - knot) / reference.level_std).square();
  for (double width = kBandwidth;; width *= 1.2) {
    const Eigen::VectorXd kernel = (squares / (-2.0 * width * width)).exp() * is_used.array();
    const double sum = kernel.sum();
    if (sum > 1e-6 && sum * sum >= enough * kernel.squaredNorm())
      return (1.0 - kEvenShare) * kernel / sum + kEvenShare * even;
  }
}

void fit_lines(const Reference& reference, LocalModel& model) {
  model.centre = model.row_weights.dot(reference.levels);
  const Eigen::RowVectorXd weights = model.row_weights;
  const Eigen::RowVectorXd offsets = reference.levels.array() - model.centre;
  const double spread = weights.dot(offsets.cwiseAbs2());
  const bool has_slope = spread > 1e-24 * model.centre * model.centre;
  const Eigen::RowVectorXd leverage = weights.cwiseProduct(offsets) * (has_slope ? 1 / spread : 0);
  model.mean.resize(reference.features());
  model.slope.resize(reference.features());
  model.variance.resize(reference.features());
  for (Index j = 0; j < reference.features(); ++j) {
    const auto cells = reference.cells.row(j);
    model.mean[j] = cells.dot(weights);
    const auto centred = (cells.array() - model.mean[j]).matrix();
    model.slope[j] = centred.dot(leverage);
    model.variance[j] = (centred - model.slope[j] * offsets).cwiseAbs2().dot(weights);
  }
  model.variance += reference.lost_variance;
  const Eigen::VectorXd squared_range = reference.range.cwiseAbs2();
  const double usual = std::max(model.variance.cwiseQuotient(squared_range).mean(), 1e-8);
  model.variance += kVarianceFloor * usual * squared_range;
}

}  // namespace

LocalModels::LocalModels(const Reference& reference, const Eigen::VectorXd& is_used,
                         const Execution& execution)
    : reference_(reference), models_(kKnots) {
  const double lowest = reference.levels.minCoeff();
  const double step = (reference.levels.maxCoeff() - lowest) / (kKnots - 1);
  const auto work = static_cast<std::size_t>(4 * reference.cells.size());
  for_blocks(kKnots, block_size(work), execution, [&](std::size_t begin, std::size_t end) {
    for (std::size_t k = begin; k < end; ++k) {
      models_[k].knot = lowest + step * static_cast<double>(k);
      models_[k].row_weights = kernel_weights(reference, is_used, models_[k].knot);
      fit_lines(reference, models_[k]);
    }
  });
}

// Weighted least squares along the local slopes, from the table's mean level.
const LocalModel& LocalModels::near(const Runs& runs) const {
  const double start = reference_.levels.mean();
  const LocalModel* model = &at(start);
  for (int step = 0; step < kLevelSteps && reference_.level_std > 0.0; ++step) {
    double information = 1.0 / (reference_.level_std * reference_.level_std);
    double pull = (start - model->centre) * information;
    for (const Run& run : runs) {
      if (!run.has_value()) continue;
      const auto j = static_cast<Index>(run.feature);
      const double gain = model->slope[j] / (model->variance[j] + run.error * run.error);
      information += gain * model->slope[j];
      pull += gain * (run.value - model->mean[j]);
    }
    model = &at(model->centre + pull / information);
  }
  return *model;
}

const LocalModel& LocalModels::at(double level) const {
  return *std::min_element(models_.begin(), models_.end(), [level](const auto& a, const auto& b) {
    return std::abs(a.knot - level) < std::abs(b.knot - level);
  });
}

}  // namespace skillinfer::assessment
