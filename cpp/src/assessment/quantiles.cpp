#include "assessment/quantiles.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace skillinfer::assessment {
namespace {

constexpr double kLargestBound = 9.0;

double normal_above(double z) { return 0.5 * std::erfc(z / std::numbers::sqrt2); }

/// Where a falling function on [0, upper] meets `target`.
template <class Falling>
double bisect(Falling function, double target, double upper) {
  double lower = 0.0;
  for (int step = 0; step < 40; ++step) {
    const double middle = (lower + upper) / 2.0;
    (function(middle) > target ? lower : upper) = middle;
  }
  return upper;
}

/// ∫ sin(u)^(degrees − 1) du from 0 to `angle`, by Simpson's rule in √u, which is smooth at 0.
double sine_power_integral(double angle, double degrees) {
  constexpr int kSteps = 64;
  // Further from the end than this, the integrand is below e⁻⁴⁰ of its largest value.
  const double start = std::sqrt(std::asin(std::sin(angle) * std::exp(-40.0 / degrees)));
  const double width = (std::sqrt(angle) - start) / kSteps;
  double sum = 0.0;
  for (int k = 0; k <= kSteps; ++k) {
    const double root = start + width * k;
    const double weight = k == 0 || k == kSteps ? 1.0 : 2.0 + 2.0 * (k % 2);
    sum += weight * 2.0 * root * std::pow(std::sin(root * root), degrees - 1.0);
  }
  return sum * width / 3.0;
}

}  // namespace

double normal_bound(double level) {
  return bisect(normal_above, (1.0 - level) / 2.0, kLargestBound);
}

double student_quantile(double z, double degrees) {
  if (degrees >= 30.0) {  // Fisher's expansion
    const double s = z * z;
    const double fourth = ((((79.0 * s + 776.0) * s + 1482.0) * s - 1920.0) * s - 945.0) / 92160.0;
    const double third = (((3.0 * s + 19.0) * s + 17.0) * s - 15.0) / 384.0 + fourth / degrees;
    const double second = ((5.0 * s + 16.0) * s + 3.0) / 96.0;
    return z * (1.0 + ((s + 1.0) / 4.0 + (second + third / degrees) / degrees) / degrees);
  }
  // With t = √degrees / tan(u), the density of u is in proportion to sin(u)^(degrees − 1). Its
  // integral is nearly a power of u, so Newton's method is applied to the logarithms of both.
  const double wanted = normal_above(z) * std::sqrt(std::numbers::pi) * std::tgamma(degrees / 2.0) /
                        std::tgamma((degrees + 1.0) / 2.0);
  double angle = std::atan2(std::sqrt(degrees), z);
  for (int step = 0; step < 20; ++step) {
    const double integral = sine_power_integral(angle, degrees);
    const double slope = angle * std::pow(std::sin(angle), degrees - 1.0) / integral;
    const double change = std::log(wanted / integral) / slope;
    angle = std::min(angle * std::exp(change), std::numbers::pi / 2.0);
    if (std::abs(change) < 1e-6) break;
  }
  return std::sqrt(degrees) / std::tan(angle);
}

// Z follows z' = ρ z + √(1 − ρ²) ε, with ρ² the ratio of the informations. The paths that no look
// has stopped are carried along as masses on a grid.
double repeated_bound(std::span<const double> information, std::span<const double> spent) {
  constexpr std::size_t kCells = 61;
  std::vector<double> places{0.0};
  std::vector<double> masses{1.0};
  double bound = kLargestBound;
  for (std::size_t look = 0; look < information.size(); ++look) {
    const double ratio = look == 0 ? 0.0 : information[look - 1] / information[look];
    const double rho = std::sqrt(std::clamp(ratio, 0.0, 0.99));
    const double spread = std::sqrt(1.0 - rho * rho);
    const auto above = [&](double z) {
      double mass = 0.0;
      for (std::size_t c = 0; c < places.size(); ++c)
        mass += masses[c] * normal_above((z - rho * places[c]) / spread);
      return mass;
    };
    bound = bisect(above, spent[look] / 2.0, kLargestBound);
    if (look + 1 == information.size()) break;
    const double width = 2.0 * bound / kCells;
    std::vector<double> next_places(kCells);
    std::vector<double> next_masses(kCells);
    double from_edge = above(-bound);
    for (std::size_t c = 0; c < kCells; ++c) {
      next_places[c] = width * (static_cast<double>(c) + 0.5) - bound;
      const double from_next = above(next_places[c] + width / 2.0);
      next_masses[c] = from_edge - from_next;
      from_edge = from_next;
    }
    places = std::move(next_places);
    masses = std::move(next_masses);
  }
  return bound;
}

}  // namespace skillinfer::assessment
