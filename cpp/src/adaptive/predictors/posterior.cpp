#include "adaptive/predictors/posterior.hpp"

#include "single/products.hpp"
#include "single/take.hpp"

namespace skillinfer::adaptive {
namespace {

constexpr double kResolvedShare = 1e-6;
constexpr double kLeastPosteriorVariance = 1e-12;

}  // namespace

void Posterior::reserve(std::size_t features) {
  slopes_.reshape(features, features);
  alpha_.resize(features);
}

void Posterior::solve(const CentredTable& table, const CentredObservation& observation,
                      Scratch& scratch, RowArray& variance, RowArray& propagated_noise,
                      const Execution& execution) {
  scratch.factorise(table.covariance, observation, execution);
  take_rows(table.covariance, observation.features, slopes_);
  scratch.factor.solve_lower(slopes_, execution);
  float* ones = scratch.multiples.resize(observation.size());
  std::fill_n(ones, observation.size(), 1.0F);
  combine_squares(slopes_, ones, scratch.sum.resize(slopes_.cols()));
  variance = (table.variances - scratch.sum.array().cast<double>())
                 .max(kResolvedShare * table.variances + kLeastPosteriorVariance);
  scratch.factor.solve_upper(slopes_, execution);
  combine_squares(slopes_, observation.noise_variances.data(), scratch.sum.data());
  propagated_noise = scratch.sum.array().cast<double>();

  // An observed feature's variance is also σ² G[k, j], in which nothing cancels.
  for (std::size_t k = 0; k < observation.size(); ++k) {
    const double product = observation.noise_variances[k] * slopes_(k, observation.feature(k));
    variance[observation.features[k]] = std::max(product, kLeastPosteriorVariance);
  }
}

double Posterior::predict(const CentredTable& table, const Observation& observation,
                          const CentredObservation& centred, Scratch& scratch, RowArray& mean) {
  combine_rows(slopes_, centred.values.data(), scratch.sum.resize(slopes_.cols()));
  table.uncentre(scratch.sum, mean);
  std::copy_n(centred.values.data(), centred.size(), alpha_.resize(centred.size()));
  scratch.factor.solve_lower(alpha_.data());
  const double distance = single::dot(alpha_.data(), alpha_.data(), alpha_.stride());
  scratch.factor.solve_upper(alpha_.data());

  // Likewise its mean is y − σ² α, which keeps all the digits of a precise value.
  for (std::size_t k = 0; k < centred.size(); ++k) {
    const Index j = centred.features[k];
    if (centred.noise_variances[k] < table.variances[j])
      mean[j] =
          observation.values()[static_cast<Index>(k)] - centred.noise_variances[k] * alpha_[k];
  }
  return distance;
}

}  // namespace skillinfer::adaptive
