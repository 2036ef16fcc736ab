#include "adaptive/joint.hpp"

#include <algorithm>
#include <utility>

namespace skillinfer::adaptive {
namespace {

constexpr double kNegligibleVariance = 1e-10;

}  // namespace

ErrorCovariance::ErrorCovariance(const ImputedTable& table, Indices observed, Gain gain,
                                 Neighbours neighbours)
    : prior_(&table.covariance),
      gain_(std::move(gain)),
      residuals_(neighbours.size() < 2 ? 0 : std::ssize(neighbours), table.rows.cols()),
      total_rows_(kRowsOfPosterior +
                  static_cast<double>(std::max<Index>(residuals_.rows() - 1, 0))),
      variances_(prior_->diagonal().transpose()) {
  for (Index k = 0; k < gain_.slopes.rows(); ++k)
    variances_ -= gain_.slopes.row(k).array() * gain_.observed_rows.row(k).array();
  variances_ *= kRowsOfPosterior / total_rows_;
  if (residuals_.rows() == 0) return;

  RowArray centre = RowArray::Zero(residuals_.cols());
  for (Index i = 0; i < residuals_.rows(); ++i) {
    residuals_.row(i) = table.rows.row(row_of(neighbours.begin()[i]));
    centre += residuals_.row(i).array();
  }
  residuals_.rowwise() -= (centre / static_cast<double>(residuals_.rows())).matrix().eval();
  const RowMatrix inputs = residuals_(kAll, observed).transpose();
  RowMatrix explained;
  multiply_transposed(view_of(inputs), view_of(gain_.slopes), explained);
  residuals_ -= explained;
  for (Index i = 0; i < residuals_.rows(); ++i)
    variances_ += residuals_.row(i).array().square() * (1.0 / total_rows_);
}

ErrorCovariance::ErrorCovariance(RowMatrix shared, RowArray specific)
    : residuals_(std::move(shared)), specific_(std::move(specific)), variances_(specific_) {
  for (Index a = 0; a < residuals_.rows(); ++a) variances_ += residuals_.row(a).array().square();
}

RowMatrix ErrorCovariance::matrix() const {
  RowMatrix product;
  multiply_transposed(view_of(gain_.slopes), view_of(gain_.observed_rows), product);
  RowMatrix sum = kRowsOfPosterior * (*prior_ - product);
  if (residuals_.rows() > 0) {
    multiply_transposed(view_of(residuals_), view_of(residuals_), product);
    sum += product;
  }
  return sum / total_rows_;
}

double ErrorCovariance::variance_of_sum(const RowArray& weights) const {
  const auto w = weights.matrix().transpose();
  if (prior_ == nullptr)
    return (residuals_ * w).squaredNorm() + (specific_ * weights.square()).sum();
  double posterior = -(gain_.slopes * w).dot(gain_.observed_rows * w);
  for (Index j = 0; j < w.size(); ++j) {
    if (w[j] != 0.0)
      posterior += w[j] * (2.0 * prior_->row(j).head(j).dot(w.head(j)) + (*prior_)(j, j) * w[j]);
  }
  return (kRowsOfPosterior * posterior + (residuals_ * w).squaredNorm()) / total_rows_;
}

double ErrorCovariance::mean_correlation(const RowArray& weights) const {
  return equal_correlation(variance_of_sum(weights), weights * variances_.max(0.0).sqrt());
}

ErrorCorrelation::ErrorCorrelation(ErrorCovariance covariance, RowMatrix loadings)
    : covariance_(std::move(covariance)), loadings_(std::move(loadings)) {
  const RowArray own = (1.0 - loadings_.array().square().colwise().sum()).max(0.0);
  const RowArray& variances = covariance_.variances();
  factors_ = (variances > kNegligibleVariance).select((own / variances).sqrt(), 0.0);
  alone_ = (variances > kNegligibleVariance).select(0.0, own);
}

RowMatrix ErrorCorrelation::matrix() const {
  RowMatrix correlation;
  multiply_transposed(view_of(loadings_), view_of(loadings_), correlation);
  correlation +=
      factors_.matrix().asDiagonal() * covariance_.matrix() * factors_.matrix().asDiagonal();
  correlation.diagonal().setOnes();
  return correlation;
}

RowMatrix ErrorCorrelation::shared() const {
  RowMatrix rows(covariance_.shared().rows() + loadings_.rows(), loadings_.cols());
  rows << covariance_.shared() * factors_.matrix().asDiagonal(), loadings_;
  return rows;
}

double ErrorCorrelation::variance_of_sum(const RowArray& weights) const {
  return std::max(covariance_.variance_of_sum(weights * factors_), 0.0) +
         (alone_ * weights.square()).sum() +
         (loadings_ * weights.matrix().transpose()).squaredNorm();
}

}  // namespace skillinfer::adaptive
