// The one number that a trial needs of joint.hpp's ErrorCovariance, in single precision and without
// the covariance's factors.
#pragma once

#include "adaptive/predictors/posterior.hpp"

namespace skillinfer::adaptive {

/// ErrorCovariance::mean_correlation, for weights that are 0 on the observed features. `variances`
/// are the posterior's, and there may be no neighbours.
double mean_error_correlation(const CentredTable& table, Indices observed,
                              const Posterior& posterior, const RowArray& variances,
                              Neighbours neighbours, const RowArray& weights, Scratch& scratch);

}  // namespace skillinfer::adaptive
