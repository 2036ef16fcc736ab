#include "linalg/row_lengths.hpp"

#include "linalg/low_rank.hpp"

namespace skillinfer {

std::vector<double> squared_row_lengths(LowRankView covariance, std::span<const double> weights,
                                        const Execution& execution) {
  check_low_rank(covariance, weights.size());
  const RowMatrix gram = weighted_gram(covariance.factor, weights, execution);
  const Eigen::VectorXd lengths =
      squared_row_lengths(covariance, weights, view_of(gram), execution);
  return {lengths.begin(), lengths.end()};
}

}  // namespace skillinfer
