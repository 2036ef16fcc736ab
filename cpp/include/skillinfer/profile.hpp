// One entity's posterior, updated an observation at a time.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "skillinfer/gaussian.hpp"

namespace skillinfer {

/// The profile copies both arrays, so they need not outlive its construction.
struct ProfileOptions {
  /// (K) Each feature's measurement standard deviation; empty for default_noise().
  std::span<const double> noise{};
  /// (K) The factors w on the features in suggest(); empty for ones. 1 / range, as in
  /// SavedModel::weights, makes features of different units comparable.
  std::span<const double> weights{};
};

/// The posterior N(m, P) of one entity, which starts as the prior N(μ, Σ) of gaussian.hpp.
///
/// The prior's memory is not copied. It is only read, and must outlive the profile and its copies,
/// unchanged. So one model serves any number of threads, each with a profile of its own.
///
/// Only construction, copying and throwing allocate. With a matrix, a profile holds about K² / 2
/// doubles, and observe, suggest and reset each take time in proportion. With a low-rank form of
/// rank r, its size goes as K + r², and an observation's time as K r + r².
class Profile {
 public:
  /// @throws std::invalid_argument if the sizes differ, or a noise is negative or not finite
  explicit Profile(GaussianView prior, const ProfileOptions& options = {});
  /// A temporary model would not outlive the profile.
  explicit Profile(Gaussian&&, const ProfileOptions& = {}) = delete;

  /// Takes in a measurement y of feature j, with that feature's noise. With c = P[:, j],
  ///
  ///   m += c (y − m[j]) / (c[j] + noise²)
  ///   P −= c cᵀ / (c[j] + noise²)
  ///
  /// A feature whose noise or prior variance is 0 gets m[j] = y and P[j, j] = noise². Observing a
  /// feature again adds a second, independent measurement; it does not replace the first.
  ///
  /// @throws std::invalid_argument if feature ≥ K, or the value is not finite; nothing changes
  void observe(std::size_t feature, double value);
  /// The same, with this one measurement's standard deviation, which must be finite and at least 0.
  void observe(std::size_t feature, double value, double noise);
  /// Forgets every observation.
  void reset();

  /// (K) m. This span and the next belong to the profile, and follow each observe and reset. They
  /// last until it is destroyed, moved from or assigned to.
  [[nodiscard]] std::span<const double> mean() const { return mean_; }
  /// (K) √(inflation × diag(P))
  [[nodiscard]] std::span<const double> std() const { return std_; }

  /// The feature to measure next: with f the inflation, the j that has the greatest
  ///
  ///   ∑ᵢ w[i]² f[i] P[i, j]² / (P[j, j] + noise[j]² / f[j])
  ///
  /// That is how far it lowers the weighted sum of the variances. Observed and constant features
  /// are passed over, and there is no result if no other is left. It is not const, since it writes
  /// to the profile's scratch space.
  [[nodiscard]] std::optional<std::size_t> suggest();

 private:
  /// The posterior under a prior in low-rank form, in place of the triangle.
  struct LowRankState {
    std::vector<double> first_variance, first_reach;  // the prior's
    std::vector<double> variance, reach;              // the diagonals of Σ and of Σ W Σ
    std::vector<double> kept, root, scratch;
  };

  void update_dense(std::size_t feature, double value, double noise);
  void start_low_rank();
  void reset_low_rank();
  void update_low_rank(std::size_t feature, double value, double noise);
  void update_std();
  /// The diagonal of Σ W Σ.
  const double* dense_reach();
  double& variance(std::size_t feature);
  [[nodiscard]] double prior_variance(std::size_t feature) const;
  [[nodiscard]] double inflation(std::size_t feature) const {
    return prior_.inflation.empty() ? 1.0 : prior_.inflation[feature];
  }

  GaussianView prior_;
  std::vector<double> noise_;
  std::vector<double> squared_weights_;
  std::vector<double> mean_;
  std::vector<double> std_;
  std::vector<double> triangle_;  // the posterior covariance's lower triangle, row after row
  std::vector<double> scratch_;
  std::vector<char> observed_;
  LowRankState low_rank_;
};

}  // namespace skillinfer
