#include "selection/objective.hpp"

#include "linalg/cholesky.hpp"

namespace skillinfer {

Objective::Objective(CovarianceForm& covariance, const SelectionOptions& options)
    : sigma_(covariance),
      variance_(sigma_.diagonal()),
      noise_variance_(Eigen::VectorXd::Zero(size())) {
  if (!options.noise.empty()) {
    noise_variance_ = Eigen::Map<const Eigen::VectorXd>(options.noise.data(), size()).cwiseAbs2();
  }
  if (options.targets.rows > 0) {
    projected_ = sigma_.project(options.targets);
    reach_ = projected_.colwise().squaredNorm();
    total_ = projected_.cwiseProduct(as_eigen(options.targets)).sum();
    return;
  }
  Eigen::RowVectorXd squared_weights = Eigen::RowVectorXd::Ones(size());
  if (!options.weights.empty()) squared_weights = as_eigen(options.weights).square();
  reach_ = sigma_.weigh(squared_weights);
  total_ = squared_weights.dot(variance_);
}

const Eigen::RowVectorXd& Objective::reach_row(Index j) {
  auto [entry, is_new] = reach_rows_.try_emplace(j);
  Eigen::RowVectorXd& row = entry->second;
  if (!is_new) return row;
  if (projected_.rows() > 0) {
    row.setZero(size());
    for (Index t = 0; t < projected_.rows(); ++t) row += projected_(t, j) * projected_.row(t);
  } else {
    row = sigma_.reach_row(j);
  }
  return row;
}

double Objective::gain(Index j, double reach, double variance) const {
  // Both terms are differences; this close to zero, their ratio would be rounding error.
  if (!(variance > 1e-9 * variance_[j])) return 0.0;
  return std::max(reach, 0.0) / (variance + noise_variance_[j]);
}

Choice::Choice(Objective& objective)
    : objective_(&objective),
      chosen_(static_cast<std::size_t>(objective.size()), false),
      reach_(objective.reach()),
      variance_(objective.variance()),
      left_(objective.total()) {}

void Choice::add(Index feature) {
  const Index step = std::ssize(features_);
  const double pivot = variance_[feature] + objective_->noise_variance(feature);
  const bool informs = pivot > kRedundantPivot * objective_->variance()[feature] && pivot > 0.0;
  const double scale = informs ? 1.0 / std::sqrt(pivot) : 0.0;
  features_.push_back(feature);
  chosen_[static_cast<std::size_t>(feature)] = true;
  inverse_factor_.conservativeResizeLike(Eigen::MatrixXd::Zero(step + 1, step + 1));
  overlaps_.conservativeResize(step + 1, step + 1);

  Eigen::RowVectorXd update = objective_->covariance_row(feature) * scale;
  Eigen::RowVectorXd pull = objective_->reach_row(feature) * scale;
  inverse_factor_(step, step) = scale;
  for (Index i = 0; i < step; ++i) {
    const auto earlier = static_cast<std::size_t>(i);
    const double share = updates_[earlier][feature] * scale;
    update -= share * updates_[earlier];
    pull -= share * pulls_[earlier];
    inverse_factor_.row(step) -= share * inverse_factor_.row(i);
  }
  const Eigen::VectorXd pull_at_chosen = pull(features_).transpose();
  Eigen::RowVectorXd posterior_pull = pull;  // (Σ − Σᵢ uᵢ uᵢᵀ) W u
  for (Index i = 0; i <= step; ++i) {
    overlaps_(i, step) = overlaps_(step, i) = inverse_factor_.row(i).dot(pull_at_chosen);
    if (i < step) posterior_pull -= overlaps_(i, step) * updates_[static_cast<std::size_t>(i)];
  }
  const double fall = overlaps_(step, step);
  reach_ += update.cwiseProduct(fall * update - 2.0 * posterior_pull).transpose();
  variance_ -= update.cwiseAbs2().transpose();
  left_ = std::max(left_ - fall, 0.0);
  updates_.push_back(std::move(update));
  pulls_.push_back(std::move(pull));
}

// Forgetting the s-th observation adds w wᵀ back to the posterior, where w = Σᵢ aᵢ uᵢ and a is
// column s of L⁻¹, normalised. So every swap is scored without a new factorisation.
RowMatrix Choice::swap_gains() const {
  const Index count = std::ssize(features_);
  RowMatrix gains = RowMatrix::Zero(count, objective_->size());
  Eigen::RowVectorXd restored(objective_->size());
  Eigen::RowVectorXd pull(objective_->size());
  for (Index s = 0; s < count; ++s) {
    const Eigen::VectorXd direction = inverse_factor_.col(s).normalized();
    const Eigen::VectorXd overlap = overlaps_.lazyProduct(direction);
    const double loss = direction.dot(overlap);
    restored.setZero();
    pull.setZero();
    for (Index i = 0; i < count; ++i) {
      const auto index = static_cast<std::size_t>(i);
      restored += direction[i] * updates_[index];
      pull += direction[i] * pulls_[index] - overlap[i] * updates_[index];
    }
    for (Index j = 0; j < gains.cols(); ++j) {
      const double w = restored[j];
      const double reach = reach_[j] + w * (2.0 * pull[j] + w * loss);
      gains(s, j) = objective_->gain(j, reach, variance_[j] + w * w) - loss;
    }
  }
  return gains;
}

}  // namespace skillinfer
