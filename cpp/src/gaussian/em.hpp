// A Gaussian from a table with holes, by expectation-maximisation under an inverse-Wishart prior.
#pragma once

#include "gaussian/covariance.hpp"

namespace skillinfer {

/// The result is positive definite whether or not it converged.
Gaussian fit_em(const Standardised& table, std::size_t max_iterations, const Execution& execution);

}  // namespace skillinfer
