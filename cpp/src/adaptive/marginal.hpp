// One cell's predictive distribution: a scale mixture of Gaussians, or masses on a feature's
// levels.
#pragma once

#include <array>
#include <span>

#include "support/levels.hpp"

namespace skillinfer::adaptive {

/// A mixture of centred Gaussians, rescaled to variance 1.
class Shape {
 public:
  static constexpr std::size_t kParts = 3;

  static constexpr std::size_t kScored = 8;

  /// The shares, then the widths.
  explicit Shape(std::span<const double> parameters);

  [[nodiscard]] double std_as_given() const { return std_as_given_; }
  [[nodiscard]] double cdf(double z) const;
  [[nodiscard]] double quantile(double p) const;
  [[nodiscard]] double log_density(double z) const;
  /// Writes the log density and the CRPS of each z. All three are padded to a multiple of kScored.
  void score(std::span<const double> z, double* log_densities, double* crps) const;

 private:
  std::array<double, kParts> shares_{};
  std::array<double, kParts> widths_{};
  double std_as_given_ = 0.0;
  double half_mean_gap_ = 0.0;  // E|X − X′| / 2
};

/// The training frequencies of the levels, narrowed to about `scale` and tilted to the given mean.
class Masses {
 public:
  Masses(const Levels& levels, double mean, double scale);

  [[nodiscard]] double std() const;
  /// Half of the mass at the value itself counts, which centres it for calibration plots.
  [[nodiscard]] double mid_cdf(double value) const;
  [[nodiscard]] double quantile(double p) const;
  /// Values never seen in training are one further outcome, worth half a training row.
  [[nodiscard]] double log_mass(double value) const;
  [[nodiscard]] double crps(double value) const;

 private:
  using Offsets = std::array<double, kMostDeclaredLevels>;

  void narrow(double scale);
  double tilt(const Offsets& u, double precision);

  const Levels& levels_;
  std::size_t size_;
  double mean_;
  double rows_ = 0.0;
  std::array<double, kMostDeclaredLevels> masses_{};
};

}  // namespace skillinfer::adaptive
