#include "adaptive/gain.hpp"

namespace skillinfer::adaptive {

void Gain::solve(const RowMatrix& covariance, Indices observed, const RowArray& noise,
                 Cholesky& cholesky, const Execution& execution) {
  observed_rows = covariance(observed, kAll);
  cholesky.factor(view_of(covariance), observed, {noise.data(), view_of(covariance).cols},
                  execution);
  const Index count = std::ssize(observed);
  const RowMatrix inverse = as_eigen(cholesky.invert(execution)).topLeftCorner(count, count);
  multiply_transposed(view_of(inverse), view_of(observed_rows), slopes);
}

void gaussian_posterior(const ImputedTable& table, const Observation& observation, const Gain& gain,
                        RowArray& mean, RowArray& variance, RowArray& propagated_noise) {
  mean = table.mean;
  variance = table.covariance.diagonal().transpose();
  propagated_noise.setZero(mean.size());
  for (Index k = 0; k < gain.slopes.rows(); ++k) {
    const auto slopes = gain.slopes.row(k).array();
    mean += (observation.values()[k] - table.mean[observation.features().begin()[k]]) * slopes;
    variance -= slopes * gain.observed_rows.row(k).array();
    propagated_noise += observation.noise_variances()[k] * slopes.square();
  }
  variance = variance.max(1e-12);
}

}  // namespace skillinfer::adaptive
