#include "adaptive/calibration.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "adaptive/marginal.hpp"
#include "single/products.hpp"
#include "support/require.hpp"

namespace skillinfer::adaptive {
namespace {

constexpr std::size_t kFirstSlope = 1 + 2 * kBasePredictors;
constexpr std::size_t kFirstScalar = kFirstSlope + kSlopes;
constexpr std::size_t kAnchorSize = kFirstScalar + 4 + TwinSlopes::SizeAtCompileTime;
constexpr double kSlopeRidge = 20.0;  // in cells
// For each cell: holds the sum of the standard deviations' slopes near 1. Where those hardly vary
// in the trials, a constant width fits as well, and fails on a query that is told less than they.
constexpr double kProportionRidge = 0.1;
// Likewise for the lack of support, whose slope two or three linking rows would otherwise decide.
constexpr double kSupportRidge = 0.3;
// The slopes are trusted up to this quantile of the trials' surprise.
constexpr double kVouchedShare = 0.99;
// Fewer totals than this say nothing of how errors add up.
constexpr std::size_t kLeastTotals = 10;

/// Reorders the values.
double quantile_of(std::vector<double>& values, double share) {
  const auto place = static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  const auto cut = values.begin() + std::min(place, std::ssize(values) - 1);
  std::nth_element(values.begin(), cut, values.end());
  return *cut;
}

/// Where the trials are silent: the geometric mean of the posterior's and the votes' spread, wider
/// for a feature with few values, and for one that few rows link to the observed ones.
Slopes usual_slopes() {
  Slopes slopes;
  slopes << 0.0, 0.5, 0.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.7, 1.0;
  return slopes;
}

/// Fits E|error| = exp(slopes · regressors) by Fisher scoring, with a ridge toward the usual
/// slopes. Then moves the constant until 90% of the errors lie within, and appends the errors on
/// that scale to `standardised`.
Slopes fit_slopes(std::span<const Trial> trials, const Stack& stack, double most_surprise,
                  std::vector<double>& standardised) {
  const bool only_binary = std::all_of(trials.begin(), trials.end(), [](const Trial& trial) {
    return std::all_of(trial.cells.begin(), trial.cells.end(),
                       [](const TrialCell& c) { return c.is_binary; });
  });
  std::vector<const TrialCell*> cells;
  for (const Trial& trial : trials) {
    for (const TrialCell& cell : trial.cells) {
      // A binary cell's mean fixes its whole distribution.
      if (!cell.is_binary || only_binary) cells.push_back(&cell);
    }
  }
  if (cells.size() < 10) {  // the Gaussian's own
    return std::log(kNormalReach) * Slopes::Unit(0) + Slopes::Unit(1) + Slopes::Unit(kSlopes - 1);
  }
  Regressors inputs;
  inputs.reset(cells.size(), most_surprise);
  Vector errors;
  errors.resize(cells.size());
  for (std::size_t i = 0; i < cells.size(); ++i) {
    // The scale's range includes the held-out value, which would give a large error away. A new
    // entity has no part in the range, so the fold's own is the unit.
    const auto& [base, feature, truth, range, is_discrete, is_binary] = *cells[i];
    inputs.set(i, base, range);
    errors[i] =
        static_cast<float>(std::min(std::abs(stack.mean(base) - truth) / range + 1e-12, 1e15));
  }
  inputs.take_logarithms();
  const auto times_input = [&](const float* values, Index r) -> double {
    return single::dot(values, inputs.row(static_cast<std::size_t>(r)), inputs.stride());
  };

  const Slopes usual = usual_slopes();
  Slopes ridge = Slopes::Constant(kSlopeRidge);
  ridge[0] *= 1e-6;
  ridge[kSlopes - 1] += kSupportRidge * static_cast<double>(errors.size());
  Eigen::Matrix<double, kSlopes, kSlopes> penalty = ridge.asDiagonal();
  Slopes of_stds = Slopes::Zero();
  of_stds.segment<kVarianceFeatures + 1>(1).setOnes();
  penalty += kProportionRidge * static_cast<double>(errors.size()) * of_stds * of_stds.transpose();
  Eigen::Matrix<double, kSlopes, kSlopes> information = penalty;
  for (Index a = 0; a < information.rows(); ++a) {
    for (Index b = 0; b <= a; ++b)
      information(a, b) += times_input(inputs.row(static_cast<std::size_t>(a)), b);
  }
  const auto solver = information.llt();
  Slopes slopes = usual;
  Vector residuals;
  residuals.resize(cells.size());
  for (int round = 0; round < 10; ++round) {
    residuals.array() = (errors.array() / inputs.fitted(slopes).array()).min(6.0F) - 1.0F;
    Slopes score = penalty * (usual - slopes);
    for (Index r = 0; r < score.size(); ++r) score[r] += times_input(residuals.data(), r);
    slopes += solver.solve(score);
  }
  const RowArray ratios =
      errors.array().cast<double>() / inputs.fitted(slopes).array().cast<double>();
  std::vector<double> sorted(ratios.begin(), ratios.end());
  const double cut = quantile_of(sorted, 0.9);
  slopes[0] += std::log(cut);
  for (const double ratio : ratios) standardised.push_back(ratio / cut);
  return slopes;
}

/// Three centred Gaussians fitted by EM, then stretched so that ±1 holds 90%.
std::vector<double> fit_shape(std::span<const double> errors) {
  Eigen::Array3d shares(0.4, 0.5, 0.1);
  Eigen::Array3d widths(0.35, 0.65, 1.3);
  const std::size_t step = errors.size() / 5000 + 1;
  Vector sample;
  Vector is_real;
  const std::size_t size = (errors.size() + step - 1) / step;
  sample.resize(size);
  std::fill_n(is_real.resize(size), size, 1.0F);
  for (std::size_t i = 0; i < size; ++i)
    sample[i] = static_cast<float>(std::clamp(std::pow(errors[i * step], 2), 1e-12, 100.0));
  for (int round = 0; round < 30; ++round) {
    // Relative to the widest part, so that a far error's densities do not all underflow.
    const Eigen::Array3f heights = (shares / widths).cast<float>();
    const Eigen::Array3f rates =
        (0.5 / widths.square().maxCoeff() - 0.5 / widths.square()).cast<float>();
    Pack weights[Shape::kParts];
    Pack moments[Shape::kParts];
    for (std::size_t c = 0; c < Shape::kParts; ++c) weights[c] = moments[c] = Pack::all(0.0F);
    for (std::size_t i = 0; i < sample.stride(); i += single::kLanes) {
      const Pack square = Pack::at(sample.data() + i);
      Pack densities[Shape::kParts];
      for (std::size_t c = 0; c < Shape::kParts; ++c) {
        const Pack exponent = max(Pack::all(rates.data()[c]) * square, Pack::all(-40.0F));
        densities[c] = Pack::all(heights.data()[c]) * exp(exponent);
      }
      const Pack unit = Pack::at(is_real.data() + i) / (densities[0] + densities[1] + densities[2]);
      for (std::size_t c = 0; c < Shape::kParts; ++c) {
        weights[c] = madd(densities[c], unit, weights[c]);
        moments[c] = madd(densities[c] * unit, square, moments[c]);
      }
    }
    const Eigen::Array3d counts =
        1.0 + Eigen::Array3d(total(weights[0]), total(weights[1]), total(weights[2]));
    const Eigen::Array3d squares =
        0.4 + Eigen::Array3d(total(moments[0]), total(moments[1]), total(moments[2]));
    shares = counts / counts.sum();
    widths = (squares / counts).sqrt();
  }
  std::vector<double> shape{shares[0], shares[1], shares[2], widths[0], widths[1], widths[2]};
  const Shape fitted(shape);
  const double reach = fitted.quantile(0.95) * fitted.std_as_given();
  for (std::size_t c = Shape::kParts; c < shape.size(); ++c) shape[c] /= reach;
  return shape;
}

double surprise_quantile(std::span<const Trial> trials, double share) {
  std::vector<double> surprises;
  for (const Trial& trial : trials) surprises.push_back(trial.cells.front().base.log_surprise);
  return surprises.empty() ? 0.0 : quantile_of(surprises, share);
}

/// The least ρ with which a Gaussian interval covers 90% of the trials' totals, if their cells'
/// correlation r becomes r + ρ (1 − r). A total's variance is (1 − r) Σ σ² + r (Σ σ)².
double fit_common_share(const Anchor& anchor, const Blend& blend, double std_per_half_width) {
  std::vector<double> needed;
  Regressors regressors;
  for (const Trial& trial : anchor.trials) {
    const std::vector<TrialCell>& cells = trial.cells;
    const TrialTotal& total = trial.total;
    if (total.count < 2.0) continue;
    double sum = 0.0;
    double squares = 0.0;
    const Vector& half_widths = blend.half_widths(cells, regressors);
    for (std::size_t c = 0; c < cells.size(); ++c) {
      double std = half_widths[c] * std_per_half_width;
      if (cells[c].is_binary) {
        const double mean = blend.stack.mean(cells[c].base);
        std = std::sqrt(std::max(mean * (1.0 - mean), 0.0));
      }
      sum += std * total.count / static_cast<double>(cells.size());
      squares += std * std * total.count / static_cast<double>(cells.size());
    }
    BasePredictions errors = cells.front().base;  // the stack is linear in the means
    errors.means = total.errors;
    const double variance = std::pow(blend.stack.mean(errors) / kNormalReach, 2);
    const double correlation = (variance - squares) / std::max(sum * sum - squares, 1e-300);
    needed.push_back((correlation - total.correlation) / std::max(1.0 - total.correlation, 1e-9));
  }
  if (needed.size() < kLeastTotals) return 0.0;
  // A new entity falls below the k-th of n others with chance k / (n + 1).
  const double entities = std::min(anchor.n_rows, static_cast<double>(needed.size()));
  return std::clamp(quantile_of(needed, 0.9 * (1.0 + 1.0 / entities)), 0.0, 0.9);
}

/// All but the common share and the twin slopes.
Blend fit_blend(const Anchor& anchor, std::vector<double>& standardised) {
  const Stack stack = fit_stack(anchor);
  const double usual_surprise = surprise_quantile(anchor.trials, 0.5);
  const double most_surprise = std::max(surprise_quantile(anchor.trials, kVouchedShare), 0.0);
  const Slopes slopes = fit_slopes(anchor.trials, stack, most_surprise, standardised);
  return {stack, slopes, usual_surprise, most_surprise, 0.0, anchor.n_rows, TwinSlopes::Zero()};
}

void pack(double count, const Blend& blend, std::vector<double>& packed) {
  Eigen::Matrix<double, kAnchorSize, 1> row;
  row << count, blend.stack.low_noise, blend.stack.high_noise, blend.slopes, blend.usual_surprise,
      blend.most_surprise, blend.common_share, blend.n_rows, blend.twin_slopes;
  packed.insert(packed.end(), row.begin(), row.end());
}

}  // namespace

const Vector& Blend::half_widths(std::span<const TrialCell> cells, Regressors& regressors) const {
  regressors.reset(cells.size(), most_surprise);
  for (std::size_t c = 0; c < cells.size(); ++c) regressors.set(c, cells[c].base);
  regressors.take_logarithms();
  return regressors.half_widths(slopes);
}

Calibration::Calibration(const State& state)
    : anchors(state.calibration),
      twin_anchors(state.twin_calibration),
      shape(state.shape),
      std_per_half_width(Shape(shape).std_as_given()) {}

void calibrate(const Trials& trials, State& state) {
  std::vector<double> standardised;
  std::vector<Blend> blends;
  blends.reserve(trials.anchors.size());
  for (const Anchor& anchor : trials.anchors) {
    const std::size_t before = standardised.size();
    blends.push_back(fit_blend(anchor, standardised));
    if (!anchor.gives_shape) standardised.resize(before);
  }
  state.shape = fit_shape(standardised);
  const double std_per_half_width = Shape(state.shape).std_as_given();
  for (std::size_t a = 0; a < blends.size(); ++a) {
    const Anchor& anchor = trials.anchors[a];
    blends[a].common_share = fit_common_share(anchor, blends[a], std_per_half_width);
    pack(anchor.count, blends[a], state.calibration);
  }
  for (std::size_t a = 0; a < trials.with_twins.size(); ++a) {
    const Anchor& anchor = trials.with_twins[a];
    Blend blend = fit_blend(anchor, standardised);
    blend.common_share = fit_common_share(anchor, blend, std_per_half_width);
    blend.twin_slopes = fit_twin_slopes(trials.anchors[a].trials, anchor.trials);
    pack(anchor.count, blend, state.twin_calibration);
  }
}

Blend blend_for(std::span<const double> calibration, std::size_t n_observed) {
  require(!calibration.empty() && calibration.size() % kAnchorSize == 0,
          "the adaptive model's calibration is damaged");
  using Row = Eigen::Array<double, kAnchorSize, 1>;
  const auto count = static_cast<double>(n_observed);
  Row row(calibration.data());
  for (std::size_t next = kAnchorSize; next < calibration.size() && count > row[0];
       next += kAnchorSize) {
    const Row above(&calibration[next]);
    const double share = std::min(std::log(count / row[0]) / std::log(above[0] / row[0]), 1.0);
    if (share < 1.0) {
      row += share * (above - row);
      break;
    }
    row = above;
  }
  return {{row.segment<kBasePredictors>(1), row.segment<kBasePredictors>(1 + kBasePredictors)},
          row.segment<kSlopes>(kFirstSlope),
          row[kFirstScalar],
          row[kFirstScalar + 1],
          row[kFirstScalar + 2],
          row[kFirstScalar + 3],
          row.tail<TwinSlopes::SizeAtCompileTime>(),
          row[0]};
}

}  // namespace skillinfer::adaptive
