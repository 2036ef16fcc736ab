#include "adaptive/marginal.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "scores/normal.hpp"
#include "support/constants.hpp"
#include "support/require.hpp"

namespace skillinfer::adaptive {
namespace {

// Up to this many standard deviations, normal_tail is exact.
constexpr double kNormalTailReach = 36.0;
constexpr double kBellHeight = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

double normal_cdf(double z) { return 0.5 * std::erfc(-z / std::numbers::sqrt2); }

}  // namespace

Shape::Shape(std::span<const double> parameters) {
  require(parameters.size() == 2 * kParts, "the adaptive model's shape is damaged");
  std::copy_n(parameters.begin(), kParts, shares_.begin());
  std::copy_n(parameters.begin() + kParts, kParts, widths_.begin());
  for (std::size_t c = 0; c < kParts; ++c) std_as_given_ += shares_[c] * widths_[c] * widths_[c];
  std_as_given_ = std::sqrt(std_as_given_);
  for (double& width : widths_) width /= std_as_given_;
  for (std::size_t a = 0; a < kParts; ++a) {
    for (std::size_t b = 0; b < kParts; ++b) {
      half_mean_gap_ += shares_[a] * shares_[b] * kBellHeight * std::hypot(widths_[a], widths_[b]);
    }
  }
}

double Shape::cdf(double z) const {
  double sum = 0.0;
  for (std::size_t c = 0; c < kParts; ++c) sum += shares_[c] * normal_cdf(z / widths_[c]);
  return sum;
}

// The CDF is convex below 0, so Newton's steps from 0 approach the root without overshooting.
double Shape::quantile(double p) const {
  const double tail = std::min(p, 1.0 - p);
  double z = 0.0;
  for (int round = 0; round < 200; ++round) {
    const double step = (cdf(z) - tail) / std::exp(log_density(z));
    z -= step;
    if (!(step > 1e-13)) break;
  }
  return p < 0.5 ? z : -z;
}

double Shape::log_density(double z) const {
  // Relative to the widest part, so that a far outlier does not underflow.
  const double widest = *std::max_element(widths_.begin(), widths_.end());
  const double exponent = -0.5 * (z / widest) * (z / widest);
  double sum = 0.0;
  for (std::size_t c = 0; c < kParts; ++c) {
    const double u = z / widths_[c];
    sum += shares_[c] / widths_[c] * std::exp(-0.5 * u * u - exponent);
  }
  return exponent + std::log(kBellHeight * sum);
}

// CRPS = E|X − z| − E|X − X′| / 2, and a part of width w has E|X − z| = |z| + 2 w (φ(u) − u Φ(−u)),
// with u = |z| / w.
void Shape::score(std::span<const double> z, double* log_densities, double* crps) const {
  using namespace simd;
  static_assert(kScored % kDoubles == 0);
  for (std::size_t i = 0; i < z.size(); i += kDoubles) {
    const Doubles distance = Eigen::internal::pabs(load(&z[i]));
    Doubles density = broadcast(0.0);
    Doubles score = psub(distance, broadcast(half_mean_gap_));
    for (std::size_t c = 0; c < kParts; ++c) {
      const Doubles u =
          pmin(pmul(distance, broadcast(1.0 / widths_[c])), broadcast(kNormalTailReach));
      const auto [height, tail] = normal_tail(u);
      density = pmadd(broadcast(shares_[c] / widths_[c]), height, density);
      score = pmadd(broadcast(2.0 * shares_[c] * widths_[c]), psub(height, pmul(u, tail)), score);
    }
    store(log_densities + i, Eigen::internal::plog(density));
    store(crps + i, score);
  }
  const double reach = 0.8 * kNormalTailReach * *std::max_element(widths_.begin(), widths_.end());
  for (std::size_t i = 0; i < z.size(); ++i) {
    if (!(std::abs(z[i]) < reach)) log_densities[i] = log_density(z[i]);
  }
}

Masses::Masses(const Levels& levels, double mean, double scale)
    : levels_(levels), size_(levels.values.size()), mean_(mean) {
  for (const double count : levels.counts) rows_ += count;
  if (size_ > 2) {
    narrow(scale);
    return;
  }
  masses_[1] =
      std::clamp((mean - levels.values[0]) / (levels.values[1] - levels.values[0]), 0.0, 1.0);
  masses_[0] = 1.0 - masses_[1];
}

// mass ∝ frequency × exp(−precision u² / 2 + t u), u = (level − mean) / range. The precision is
// what would take a Gaussian from the training variance down to scale². Levels are not Gaussian, so
// it is corrected by what it has missed.
void Masses::narrow(double scale) {
  constexpr int kRounds = 3;
  const double range = levels_.values.back() - levels_.values.front();
  Offsets u{};
  double first = 0.0;
  double second = 0.0;
  double width = scale / range;
  for (std::size_t l = 0; l < size_; ++l) {
    u[l] = (levels_.values[l] - mean_) / range;
    first += levels_.counts[l] / rows_ * u[l];
    second += levels_.counts[l] / rows_ * u[l] * u[l];
    if (l > 0) width = std::max(width, 0.4 * (u[l] - u[l - 1]));
  }
  double precision = std::max(1.0 / (width * width) - 1.0 / (second - first * first), 0.0);
  for (int round = 0; round < kRounds; ++round) {
    const double variance = tilt(u, precision);
    if (precision == 0.0 || variance >= width * width) break;
    precision = std::max(precision + 1.0 / (width * width) - 1.0 / std::max(variance, 1e-300), 0.0);
  }
}

// Newton's method finds the t that makes E[u] zero. Returns E[u²].
double Masses::tilt(const Offsets& u, double precision) {
  double first = 0.0;
  double second = 0.0;
  double t = 0.0;
  double too_low = -kInfinity;
  double too_high = kInfinity;
  for (int round = 0; round < 100; ++round) {
    double largest = -kInfinity;
    for (std::size_t l = 0; l < size_; ++l) {
      masses_[l] = (t - 0.5 * precision * u[l]) * u[l];
      largest = std::max(largest, masses_[l]);
    }
    double total = 0.0;
    for (std::size_t l = 0; l < size_; ++l) {
      total += masses_[l] = levels_.counts[l] * std::exp(masses_[l] - largest);
    }
    first = second = 0.0;
    for (std::size_t l = 0; l < size_; ++l) {
      masses_[l] /= total;
      first += masses_[l] * u[l];
      second += masses_[l] * u[l] * u[l];
    }
    if (std::abs(first) < 1e-12) break;
    (first > 0.0 ? too_high : too_low) = t;
    const double limit = 4.0 + std::abs(t);
    t -= std::clamp(first / std::max(second - first * first, 1e-300), -limit, limit);
    if (t <= too_low || t >= too_high) t = (too_low + too_high) / 2.0;
  }
  return second;
}

double Masses::std() const {
  double variance = 0.0;
  for (std::size_t l = 0; l < size_; ++l)
    variance += masses_[l] * std::pow(levels_.values[l] - mean_, 2);
  return std::sqrt(variance);
}

double Masses::mid_cdf(double value) const {
  double sum = 0.0;
  for (std::size_t l = 0; l < size_ && levels_.values[l] <= value; ++l) {
    sum += levels_.values[l] < value ? masses_[l] : masses_[l] / 2.0;
  }
  return sum;
}

double Masses::quantile(double p) const {
  double sum = 0.0;
  for (std::size_t l = 0; l + 1 < size_; ++l) {
    sum += masses_[l];
    if (sum >= p) return levels_.values[l];
  }
  return levels_.values.back();
}

double Masses::log_mass(double value) const {
  const double unseen = 0.5 / (rows_ + 1.0);
  for (std::size_t l = 0; l < size_; ++l) {
    if (levels_.values[l] == value) return std::log(masses_[l] * (1.0 - unseen));
  }
  return std::log(unseen);
}

double Masses::crps(double value) const {
  double sum = 0.0;
  double below = 0.0;
  for (std::size_t l = 0; l < size_; ++l) {
    sum += masses_[l] * std::abs(levels_.values[l] - value);
    if (l > 0) sum -= below * (1.0 - below) * (levels_.values[l] - levels_.values[l - 1]);
    below += masses_[l];
  }
  return sum;
}

}  // namespace skillinfer::adaptive
