#include "selection/covariance_form.hpp"

#include <unordered_map>

#include "linalg/low_rank.hpp"
#include "support/parallel.hpp"

namespace skillinfer {
namespace {

class DenseForm final : public CovarianceForm {
 public:
  explicit DenseForm(ConstMatrix covariance) : sigma_(as_eigen(covariance)) {}

  [[nodiscard]] Eigen::VectorXd diagonal() const override { return sigma_.diagonal(); }

  Eigen::Map<const Eigen::RowVectorXd> row(Index j) override {
    return {sigma_.row(j).data(), sigma_.cols()};
  }

  [[nodiscard]] RowMatrix project(ConstMatrix weights) const override {
    const auto targets = as_eigen(weights);
    RowMatrix projected = RowMatrix::Zero(targets.rows(), targets.cols());
    for (Index t = 0; t < targets.rows(); ++t) {
      for (Index j = 0; j < targets.cols(); ++j) {
        if (targets(t, j) != 0.0) projected.row(t) += targets(t, j) * sigma_.row(j);
      }
    }
    return projected;
  }

  Eigen::VectorXd weigh(const Eigen::RowVectorXd& weights) override {
    weights_ = weights;
    Eigen::VectorXd reach(sigma_.rows());
    for (Index j = 0; j < reach.size(); ++j) reach[j] = sigma_.row(j).cwiseAbs2().dot(weights_);
    return reach;
  }

  Eigen::RowVectorXd reach_row(Index j) override {
    const Eigen::RowVectorXd weighted = sigma_.row(j).cwiseProduct(weights_);
    Eigen::RowVectorXd reach(sigma_.rows());
    for (Index i = 0; i < reach.size(); ++i) reach[i] = sigma_.row(i).dot(weighted);
    return reach;
  }

 private:
  Eigen::Map<const RowMatrix> sigma_;
  Eigen::RowVectorXd weights_;
};

class LowRankForm final : public CovarianceForm {
 public:
  LowRankForm(LowRankView covariance, const Execution& execution)
      : sigma_(covariance), factor_(as_eigen(covariance.factor)), execution_(execution) {}

  [[nodiscard]] Eigen::VectorXd diagonal() const override {
    Eigen::VectorXd variances(factor_.rows());
    for (std::size_t j = 0; j < sigma_.diagonal.size(); ++j)
      variances[static_cast<Index>(j)] = sigma_.variance(j);
    return variances;
  }

  Eigen::Map<const Eigen::RowVectorXd> row(Index j) override {
    auto [entry, is_new] = rows_.try_emplace(j);
    if (is_new) {
      entry->second = times_factor(factor_.row(j));
      entry->second[j] += specific()[j];
    }
    return {entry->second.data(), factor_.rows()};
  }

  [[nodiscard]] RowMatrix project(ConstMatrix weights) const override {
    const auto targets = as_eigen(weights);
    RowMatrix latent = RowMatrix::Zero(targets.rows(), factor_.cols());
    for (Index t = 0; t < targets.rows(); ++t) {
      poll(execution_);
      for (Index j = 0; j < targets.cols(); ++j) {
        if (targets(t, j) != 0.0) latent.row(t) += targets(t, j) * factor_.row(j);
      }
    }
    RowMatrix shared(targets.cols(), targets.rows());
    multiply_factor(sigma_.factor, view_of(latent), writable_view_of(shared), execution_);
    return shared.transpose() + (targets.array().rowwise() * specific()).matrix();
  }

  Eigen::VectorXd weigh(const Eigen::RowVectorXd& weights) override {
    const std::span<const double> each(weights.data(), sigma_.diagonal.size());
    gram_ = weighted_gram(sigma_.factor, each, execution_);
    weighted_specific_ = weights.array() * specific();
    return squared_row_lengths(sigma_, each, view_of(gram_), execution_);
  }

  // With c = Σ[:, j]:  Σ W c = D W c + F Fᵀ W c,  and Fᵀ W c = (Fᵀ W F + w[j] d[j]) f.
  Eigen::RowVectorXd reach_row(Index j) override {
    const auto f = factor_.row(j);
    const Eigen::RowVectorXd latent = f.lazyProduct(gram_) + weighted_specific_[j] * f;
    return times_factor(latent) + row(j).cwiseProduct(weighted_specific_);
  }

 private:
  [[nodiscard]] Eigen::Map<const RowArray> specific() const { return as_eigen(sigma_.diagonal); }

  /// (F v)ᵀ. Equal rows of F give equal bits, so that ties go to the earlier feature.
  [[nodiscard]] Eigen::RowVectorXd times_factor(const Eigen::RowVectorXd& v) const {
    Eigen::RowVectorXd product(factor_.rows());
    for (Index i = 0; i < product.size(); ++i) product[i] = factor_.row(i).dot(v);
    return product;
  }

  LowRankView sigma_;
  Eigen::Map<const RowMatrix> factor_;
  const Execution& execution_;
  RowMatrix gram_;                        // Fᵀ W F
  Eigen::RowVectorXd weighted_specific_;  // W d
  std::unordered_map<Index, Eigen::RowVectorXd> rows_;
};

}  // namespace

std::unique_ptr<CovarianceForm> form_of(ConstMatrix covariance) {
  return std::make_unique<DenseForm>(covariance);
}

std::unique_ptr<CovarianceForm> form_of(LowRankView covariance, const Execution& execution) {
  return std::make_unique<LowRankForm>(covariance, execution);
}

}  // namespace skillinfer
