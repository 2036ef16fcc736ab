// The objective of feature selection, tr(W Σ), and how an observation lowers it. W is Tᵀ T for
// targets T, or diagonal. Observing j lowers it by cᵀ W c / (c[j] + noise[j]²), c = Σ[:, j].
#pragma once

#include <unordered_map>
#include <vector>

#include "selection/covariance_form.hpp"
#include "skillinfer/selection.hpp"

namespace skillinfer {

class Objective {
 public:
  Objective(CovarianceForm& covariance, const SelectionOptions& options);

  [[nodiscard]] Index size() const { return variance_.size(); }
  [[nodiscard]] double total() const { return total_; }
  [[nodiscard]] auto covariance_row(Index j) const { return sigma_.row(j); }
  [[nodiscard]] const Eigen::VectorXd& variance() const { return variance_; }
  [[nodiscard]] double noise_variance(Index j) const { return noise_variance_[j]; }
  /// The diagonal of M = Σ W Σ.
  [[nodiscard]] const Eigen::VectorXd& reach() const { return reach_; }
  /// Row j of M. It costs a pass over Σ, so it is kept.
  const Eigen::RowVectorXd& reach_row(Index j);

  /// The fall of the objective, from feature j's current cᵀ W c and variance.
  [[nodiscard]] double gain(Index j, double reach, double variance) const;

 private:
  CovarianceForm& sigma_;
  Eigen::VectorXd variance_;
  Eigen::VectorXd noise_variance_;
  RowMatrix projected_;  // T Σ
  Eigen::VectorXd reach_;
  double total_ = 0.0;
  std::unordered_map<Index, Eigen::RowVectorXd> reach_rows_;
};

/// The posterior after some observations, kept as rank-one updates: Σ − Σᵢ uᵢ uᵢᵀ.
class Choice {
 public:
  explicit Choice(Objective& objective);

  void add(Index feature);
  [[nodiscard]] double gain(Index j) const { return objective_->gain(j, reach_[j], variance_[j]); }
  [[nodiscard]] double variance_left() const { return left_; }
  [[nodiscard]] const std::vector<Index>& features() const { return features_; }
  [[nodiscard]] bool contains(Index j) const { return chosen_[static_cast<std::size_t>(j)]; }

  /// Entry (s, j): how far the objective falls if the s-th chosen feature gives way to feature j.
  [[nodiscard]] RowMatrix swap_gains() const;

 private:
  Objective* objective_;
  std::vector<Index> features_;
  std::vector<bool> chosen_;
  std::vector<Eigen::RowVectorXd> updates_;  // uᵢ
  std::vector<Eigen::RowVectorXd> pulls_;    // Σ W uᵢ
  Eigen::MatrixXd inverse_factor_;           // L⁻¹, so that uᵢ = L⁻¹[i, :] Σ[S, :]
  Eigen::MatrixXd overlaps_;                 // uᵢᵀ W uⱼ
  Eigen::VectorXd reach_;
  Eigen::VectorXd variance_;
  double left_;
};

}  // namespace skillinfer
