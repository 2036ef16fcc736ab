#include "adaptive/regressors.hpp"

#include "single/products.hpp"

namespace skillinfer::adaptive {
namespace {

// Puts the scarcity on about the scale of the other regressors, which share one ridge.
constexpr double kScarcityScale = 3.0;
// The most surprise rests on a few trials, so the slopes are trusted a little further.
constexpr double kSurpriseMargin = 0.2;

}  // namespace

void Regressors::reset(std::size_t cells, double most_surprise) {
  rows_.reshape(kSlopes + 1, cells);
  result_.resize(cells);
  most_surprise_ = most_surprise;
}

void Regressors::set(std::size_t cell, const BasePredictions& base, double unit) {
  const Eigen::Map<const Eigen::Array<double, kRegressions, 1>> means(base.means.data());
  const auto [posterior, scatter, spread, from_noise] = base.variances;
  const double floor = 0.02 * posterior;
  const double disagreement = (means - means.mean()).square().mean();
  const double precision = 1.0 / (unit * unit);
  const std::array<double, kSlopes + 1> column{
      1.0,
      precision * posterior,
      precision * (scatter + floor),
      precision * (spread + floor),
      precision * (disagreement + floor),
      precision * (from_noise + floor),
      base.log_relative_noise,
      std::min(base.log_surprise, most_surprise_),
      kScarcityScale * base.scarcity,
      base.log_unsupported,
      std::max(base.log_surprise - most_surprise_ - kSurpriseMargin, 0.0)};
  for (std::size_t r = 0; r < column.size(); ++r)
    rows_(r, cell) = static_cast<float>(std::min(column[r], 1e30));
}

void Regressors::take_logarithms() {
  using single::Pack;
  for (std::size_t r = 1; r <= kVarianceFeatures + 1; ++r) {
    float* variances = rows_.row(r);
    std::fill(variances + rows_.cols(), variances + stride(), 1.0F);
    for (std::size_t c = 0; c < stride(); c += single::kLanes)
      (Pack::all(0.5F) * log(Pack::at(variances + c))).store(variances + c);
  }
}

const single::Vector& Regressors::exponentials(const Slopes& slopes, float excess_slope) {
  using single::Pack;
  Eigen::Matrix<float, kSlopes + 1, 1> weights;
  weights << slopes.cast<float>(), excess_slope;
  float* sums = result_.data();
  combine_rows(rows_, weights.data(), sums);
  for (std::size_t c = 0; c < stride(); c += single::kLanes)
    exp(min(max(Pack::at(sums + c), Pack::all(-80.0F)), Pack::all(80.0F))).store(sums + c);
  return result_;
}

const single::Vector& Regressors::fitted(const Slopes& slopes) {
  return exponentials(slopes, 0.0F);
}

const single::Vector& Regressors::half_widths(const Slopes& slopes) {
  return exponentials(slopes, 1.0F);
}

}  // namespace skillinfer::adaptive
