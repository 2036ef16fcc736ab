// For a sparse table, whose relatives have only some of the features: a relative that did better on
// a feature than its other cells foretold suggests the same of the query.
//
// On the logit scale, the covariance Σ′ = Σ + v vᵀ ∘ F lets features that are alike, by F, share
// more of v, their usual errors. Each real cell's residual from the rest of its row is standardised
// and clipped. For each wanted feature, those of the relatives that have it are kriged with
//
//   (0.3 + 1.3 s) exp(−(gap in level)² / 2)
//
// and a noise of 0.3, and added to the query's posterior under Σ′.
#pragma once

#include "adaptive/gain.hpp"
#include "informed/relatives.hpp"

namespace skillinfer::informed {

/// The relatives that are searched for it.
inline constexpr Index kKrigingRows = 96;

/// Whether a table with this share of holes is kriged.
bool is_sparse(const adaptive::Scale& scale, double share_of_holes);

/// What F is made of.
struct FeatureLikeness {
  /// As a State's weights ask. `labels` is what `compare_features` gave.
  static FeatureLikeness weighed(const FloatMatrix& labels, std::span<const double> weights);

  RowMatrix by_label{};  ///< half of the labels' weighted similarities, or empty
  /// Adds 0.6 × the squared cosine of the sets of rows that have the features.
  bool by_cells_present = false;
  std::span<const std::int64_t> cells_order{};  ///< if not empty, permutes that term
};

struct KrigingPrediction {
  RowArray mean;            ///< of each wanted feature
  RowArray unrevised;       ///< the posterior mean under Σ
  RowArray open_share;      ///< of the residual's variance, that the relatives do not explain
  Eigen::VectorXd weights;  ///< of the relatives, on average over the wanted features
};

class Kriging {
 public:
  Kriging(const adaptive::TrainingSet& training, const FeatureLikeness& likeness,
          const Execution& execution);

  /// `cholesky` is scratch.
  void predict(const Relatives& relatives, const adaptive::Observation& observation, Indices wanted,
               Cholesky& cholesky, KrigingPrediction& result, const Execution& execution) const;

 private:
  [[nodiscard]] RowMatrix kernel_of(const Relatives& relatives, const RowArray& query) const;

  const adaptive::TrainingSet& training_;
  adaptive::ImputedTable revised_;  // Σ′, without rows
  FloatMatrix residuals_;
  RowArray level_weights_;  // level = weights · (x − μ), with variance 1 over the rows
  Eigen::VectorXd levels_;
};

}  // namespace skillinfer::informed
