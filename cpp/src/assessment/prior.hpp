// A Gaussian over an entity's features, as a local model sees them:
//   y[j] = mean[j] + φ[j] · a + e[j],   a ~ N(0, I),   e[j] ~ N(0, noise[j]).
// The factors are the table's rows, the level and a shift of each cluster. An entity that may be
// outside can also shift everywhere: by each feature's range, its headroom or its spread. A
// difference has the baseline's own deviation. Nothing of features × features is built.
#pragma once

#include <span>

#include "assessment/local_model.hpp"

namespace skillinfer::assessment {

enum class Subject : std::uint8_t {
  kInside,      ///< an entity like the table's
  kAny,         ///< one that may be shifted in a way that no row is
  kDifference,  ///< an entity minus a baseline
};

class Prior {
 public:
  /// `baseline` has a value or NaN for each feature, or is empty. All must outlive the prior.
  Prior(const Reference& reference, const LocalModel& local, Subject subject,
        std::span<const double> baseline = {});

  [[nodiscard]] const Reference& reference() const { return *reference_; }
  [[nodiscard]] Index factors() const { return rows() + kSingle + reference_->clusters.count; }
  [[nodiscard]] double mean(Index j) const;
  [[nodiscard]] double noise(Index j) const;
  /// How far the baseline lies from its expected value; 0 where it is not known.
  [[nodiscard]] double surprise(Index j) const;

  /// The rows φ[j] of these features.
  [[nodiscard]] RowMatrix loadings(std::span<const Index> features) const;
  /// φ[j] · a, for every feature.
  [[nodiscard]] Eigen::VectorXd project(const Eigen::VectorXd& a) const;
  /// Σ w[j] φ[j], for the target's weights.
  [[nodiscard]] Eigen::VectorXd target_loadings() const;

 private:
  /// The level, the three shifts and the surprise follow the rows.
  static constexpr Index kSingle = 5;

  [[nodiscard]] Index rows() const { return reference_->rows(); }
  /// Calls add(factor, loading) for feature j's factors other than the rows.
  template <class Add>
  void for_other_factors(Index j, Add add) const;

  const Reference* reference_;
  const LocalModel* local_;
  Subject subject_;
  std::span<const double> baseline_;
  Eigen::VectorXd row_scales_;
  Eigen::VectorXd offsets_;  // each row's level from the centre
  double mean_offset_;       // only an entity inside is drawn toward the table's mean
};

}  // namespace skillinfer::assessment
