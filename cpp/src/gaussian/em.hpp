// A Gaussian from a table with holes, by expectation-maximisation under an inverse-Wishart prior.
#pragma once

#include "gaussian/covariance.hpp"

namespace skillinfer {

/// The prior is worth `rows` rows whose features all have correlation `correlation`.
struct EmPrior {
  double rows;
  double correlation;
};

/// `shrinkage` is Ledoit and Wolf's for this table. Adds each column's values to its `counts`.
EmPrior choose_em_prior(const Standardised& table, double shrinkage, std::vector<double>& counts);

/// A feature's regression on the others rests on its own rows. The prior shrinks it to about two
/// free coefficients, a level and a slope, and each adds 1 / count to the predictive variance.
inline double em_inflation(double count) { return 1.0 + 2.0 / count; }

/// The result is positive definite whether or not it converged.
Gaussian fit_em(const Standardised& table, std::size_t max_iterations, const Execution& execution);

}  // namespace skillinfer
