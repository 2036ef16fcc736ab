#include "adaptive/predictors/ridge.hpp"

#include <numeric>
#include <vector>

namespace skillinfer::adaptive {
namespace {

// The near regression's penalty is 1 at this many effective rows.
constexpr double kRowsForUnitPenalty = 20.0;
constexpr double kWidePenalty = 0.3;
constexpr double kWideGlobalShare = 0.3;

/// The weighted neighbours' moments. Only the rows O of C are needed, and only in a product.
class LocalRegression {
 public:
  LocalRegression(const RowMatrix& rows, Neighbours neighbours, const Observation& observation)
      : rows_(rows),
        neighbours_(neighbours),
        observation_(observation),
        weights_(std::ssize(neighbours)),
        centre_(RowArray::Zero(rows.cols())),
        design_(weights_.size(), observation.values.size()) {
    for (Index i = 0; i < weights_.size(); ++i) {
      weights_[i] = neighbours.front().squared_distance / neighbours.begin()[i].squared_distance;
    }
    weights_ = weights_.square() / weights_.square().sum();
    for (Index i = 0; i < weights_.size(); ++i) centre_ += weights_[i] * rows.row(row(i)).array();
    observed_centre_ = centre_(observation.features());
    for (Index i = 0; i < weights_.size(); ++i) {
      design_.row(i) = std::sqrt(weights_[i]) *
                       (rows(row(i), observation.features()).array() - observed_centre_);
    }
    multiply_transposed(view_of(design_), view_of(design_), normal_);
    mean_variance_ = normal_.diagonal().mean();
  }

  [[nodiscard]] double sum_of_squared_weights() const { return weights_.square().sum(); }

  /// C[O, O], to which the caller may add before solving.
  RowMatrix& normal() { return normal_; }

  /// α = (normal + R + ridge)⁻¹ (y − c[O]), and then zeros. Call it once.
  RowArray solve(double penalty, Cholesky& cholesky, const Execution& execution) {
    normal_.diagonal().array() +=
        observation_.noise_variances.transpose() + (penalty * mean_variance_ + 1e-10);
    std::vector<std::int32_t> every(observation_.features().size());
    std::iota(every.begin(), every.end(), 0);
    cholesky.factor(view_of(normal_), every, {}, execution);
    RowArray alpha = RowArray::Zero(static_cast<Index>(cholesky.padded_size()));
    alpha.head(design_.cols()) = observation_.values - observed_centre_;
    cholesky.solve(alpha.data());
    cholesky.solve_transposed(alpha.data());
    return alpha;
  }

  /// mean = c + C[:, O] α, and in the same pass diag(C), unless `variance` is null.
  void predict(const RowArray& alpha, RowArray& mean, RowArray* variance) const {
    mean = centre_;
    if (variance != nullptr) variance->setZero(centre_.size());
    for (Index i = 0; i < weights_.size(); ++i) {
      const auto deviation = rows_.row(row(i)).array() - centre_;
      mean += std::sqrt(weights_[i]) * (design_.row(i).array() * alpha.head(design_.cols())).sum() *
              deviation;
      if (variance != nullptr) *variance += weights_[i] * deviation.square();
    }
  }

 private:
  [[nodiscard]] Index row(Index i) const { return row_of(neighbours_.begin()[i]); }

  const RowMatrix& rows_;
  Neighbours neighbours_;
  const Observation& observation_;
  Eigen::ArrayXd weights_;
  RowArray centre_;
  RowArray observed_centre_;
  RowMatrix design_;  // √wᵢ (xᵢ − c)[O], m × k
  RowMatrix normal_;
  double mean_variance_ = 0.0;  // tr(C[O, O]) / k
};

}  // namespace

void near_ridge(const RowMatrix& rows, Neighbours neighbours, const Observation& observation,
                Cholesky& cholesky, RowArray& mean, RowArray& variance,
                const Execution& execution) {
  LocalRegression regression(rows, neighbours, observation);
  const double penalty = std::sqrt(kRowsForUnitPenalty * regression.sum_of_squared_weights());
  regression.predict(regression.solve(penalty, cholesky, execution), mean, &variance);
}

void wide_ridge(const RowMatrix& rows, const RowMatrix& observed_rows, Neighbours neighbours,
                const Observation& observation, Cholesky& cholesky, RowArray& mean,
                const Execution& execution) {
  LocalRegression regression(rows, neighbours, observation);
  regression.normal() += kWideGlobalShare * observed_rows(kAll, observation.features());
  const RowArray alpha = regression.solve(kWidePenalty, cholesky, execution);
  regression.predict(alpha, mean, nullptr);
  for (Index k = 0; k < observed_rows.rows(); ++k) {
    mean += kWideGlobalShare * alpha[k] * observed_rows.row(k).array();
  }
}

}  // namespace skillinfer::adaptive
