#include "adaptive/calibration.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "adaptive/marginal.hpp"
#include "support/require.hpp"

namespace skillinfer::adaptive {
namespace {

using Slopes = Eigen::Matrix<double, kSlopes, 1>;

constexpr std::size_t kAnchorSize = 1 + 2 * kBasePredictors + kSlopes;
constexpr double kSlopeRidge = 20.0;  // in cells

Slopes regressors(const BasePredictions& base) {
  const Eigen::Map<const Eigen::Array<double, kRegressions, 1>> means(base.means.data());
  const auto [posterior, scatter, spread, from_noise] = base.variances;
  const double floor = 0.02 * posterior;
  const double disagreement = (means - means.mean()).square().mean();
  const Eigen::Array4d others(scatter, spread, disagreement, from_noise);
  Slopes logs;
  logs << 1.0, 0.5 * std::log(posterior), 0.5 * (others + floor).log(), base.log_relative_noise;
  return logs;
}

/// Fits E|error| = exp(slopes · regressors) by Fisher scoring, with a ridge toward the geometric
/// mean of the posterior's and the votes' spread. Then moves the constant until 90% of the errors
/// lie within, and appends the errors on that scale to `standardised`.
Slopes fit_slopes(std::span<const Trial> trials, const Stack& stack,
                  std::vector<double>& standardised) {
  const bool only_binary = std::all_of(trials.begin(), trials.end(), [](const Trial& trial) {
    return std::all_of(trial.begin(), trial.end(), [](const TrialCell& c) { return c.is_binary; });
  });
  std::vector<Slopes, Eigen::aligned_allocator<Slopes>> inputs;
  std::vector<double> errors;
  for (const Trial& trial : trials) {
    for (const TrialCell& cell : trial) {
      if (cell.is_binary && !only_binary) continue;  // its mean fixes its whole distribution
      inputs.push_back(regressors(cell.base));
      errors.push_back(std::abs(stack.mean(cell.base) - cell.truth) + 1e-12);
    }
  }
  if (errors.size() < 10) {  // the Gaussian's own
    return std::log(1.645) * Slopes::Unit(0) + Slopes::Unit(1);
  }

  const Slopes usual = 0.5 * (Slopes::Unit(1) + Slopes::Unit(2));
  Slopes ridge = Slopes::Constant(kSlopeRidge);
  ridge[0] *= 1e-6;
  Eigen::Matrix<double, kSlopes, kSlopes> information = ridge.asDiagonal();
  for (const Slopes& input : inputs) information += input * input.transpose();
  const auto solver = information.llt();
  Slopes slopes = usual;
  for (int round = 0; round < 10; ++round) {
    Slopes score = ridge.cwiseProduct(usual - slopes);
    for (std::size_t i = 0; i < errors.size(); ++i) {
      score += (std::min(errors[i] * std::exp(-slopes.dot(inputs[i])), 6.0) - 1.0) * inputs[i];
    }
    slopes += solver.solve(score);
  }
  for (std::size_t i = 0; i < errors.size(); ++i) errors[i] *= std::exp(-slopes.dot(inputs[i]));
  std::vector<double> sorted = errors;
  const auto cut = sorted.begin() + std::ssize(sorted) * 9 / 10;
  std::nth_element(sorted.begin(), cut, sorted.end());
  slopes[0] += std::log(*cut);
  for (const double error : errors) standardised.push_back(error / *cut);
  return slopes;
}

/// Three centred Gaussians fitted by EM, then stretched so that ±1 holds 90%.
std::vector<double> fit_shape(std::span<const double> errors) {
  Eigen::Array3d shares(0.4, 0.5, 0.1);
  Eigen::Array3d widths(0.35, 0.65, 1.3);
  for (int round = 0; round < 30; ++round) {
    Eigen::Array3d counts = Eigen::Array3d::Ones();
    Eigen::Array3d squares = Eigen::Array3d::Constant(0.4);
    const Eigen::Array3d heights = shares / widths;
    const Eigen::Array3d rates = -0.5 / widths.square();
    for (std::size_t i = 0; i < errors.size(); i += errors.size() / 5000 + 1) {
      const double square = std::min(errors[i] * errors[i], 100.0);
      Eigen::Array3d responsibility = heights * (rates * square).max(-600.0).exp();
      responsibility /= responsibility.sum();
      counts += responsibility;
      squares += responsibility * square;
    }
    shares = counts / counts.sum();
    widths = (squares / counts).sqrt();
  }
  std::vector<double> shape{shares[0], shares[1], shares[2], widths[0], widths[1], widths[2]};
  const Shape fitted(shape);
  const double reach = fitted.quantile(0.95) * fitted.std_as_given();
  for (std::size_t c = Shape::kParts; c < shape.size(); ++c) shape[c] /= reach;
  return shape;
}

}  // namespace

double Blend::half_width(const BasePredictions& base) const {
  return std::exp(regressors(base).dot(slopes.matrix()));
}

void calibrate(std::span<const Anchor> anchors, State& state) {
  std::vector<double> standardised;
  for (const Anchor& anchor : anchors) {
    const Stack stack = fit_stack(anchor);
    const Slopes slopes = fit_slopes(anchor.trials, stack, standardised);
    std::vector<double>& packed = state.calibration;
    packed.push_back(anchor.count);
    packed.insert(packed.end(), stack.low_noise.begin(), stack.low_noise.end());
    packed.insert(packed.end(), stack.high_noise.begin(), stack.high_noise.end());
    packed.insert(packed.end(), slopes.begin(), slopes.end());
  }
  state.shape = fit_shape(standardised);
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
    row += share * (above - row);
    if (share < 1.0) break;
  }
  return {{row.segment<kBasePredictors>(1), row.segment<kBasePredictors>(1 + kBasePredictors)},
          row.tail<kSlopes>()};
}

}  // namespace skillinfer::adaptive
