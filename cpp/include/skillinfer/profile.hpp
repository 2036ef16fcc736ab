// One entity's posterior, updated an observation at a time.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "skillinfer/gaussian.hpp"

namespace skillinfer {

struct ProfileOptions {
  /// Each feature's measurement standard deviation; empty for default_noise().
  std::span<const double> noise{};
  /// suggest() lowers the summed variance of the features times these factors; empty for ones.
  std::span<const double> weights{};
};

/// Only construction and copying allocate. The prior is read, never written, and must outlive the
/// profile; so one model serves any number of threads, each with a profile of its own.
class Profile {
 public:
  explicit Profile(GaussianView prior, const ProfileOptions& options = {});
  explicit Profile(Gaussian&&, const ProfileOptions& = {}) = delete;

  void observe(std::size_t feature, double value);
  void observe(std::size_t feature, double value, double noise);
  /// Forgets every observation.
  void reset();

  [[nodiscard]] std::span<const double> mean() const { return mean_; }
  [[nodiscard]] std::span<const double> std() const { return std_; }

  /// The unobserved feature that would lower the posterior's variance most, if any is left.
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
