#include "adaptive/error_sum.hpp"

#include "adaptive/joint.hpp"
#include "single/products.hpp"
#include "single/take.hpp"

namespace skillinfer::adaptive {
namespace {

/// Writes E to the scratch's votes, and each column's sum of squares to its sum.
void take_residuals(const CentredTable& table, Indices observed, const Block& slopes,
                    Neighbours neighbours, Scratch& scratch) {
  scratch.list(neighbours);
  take_cells(table.rows, scratch.rows, observed, scratch.design);
  Block& residuals = scratch.votes;
  multiply(scratch.design, slopes, residuals);
  float* sums = scratch.sum.resize(slopes.cols());
  for (std::size_t j = 0; j < residuals.stride(); j += single::kLanes) {
    Pack centre = Pack::all(0.0F);
    for (std::size_t i = 0; i < neighbours.size(); ++i) {
      const Pack left =
          Pack::at(table.rows.row(neighbours[i].row) + j) - Pack::at(residuals.row(i) + j);
      left.store(residuals.row(i) + j);
      centre = centre + left;
    }
    centre = centre / Pack::all(static_cast<float>(std::max<std::size_t>(neighbours.size(), 1)));
    Pack squares = Pack::all(0.0F);
    for (std::size_t i = 0; i < neighbours.size(); ++i) {
      const Pack residual = Pack::at(residuals.row(i) + j) - centre;
      residual.store(residuals.row(i) + j);
      squares = squares + residual * residual;
    }
    squares.store(sums + j);
  }
}

}  // namespace

// The divisor of C is left out, since it cancels.
double mean_error_correlation(const CentredTable& table, Indices observed,
                              const Posterior& posterior, const RowArray& variances,
                              Neighbours neighbours, const RowArray& weights, Scratch& scratch) {
  const Block& slopes = posterior.slopes();
  take_residuals(table, observed, slopes, neighbours, scratch);
  const RowArray stds =
      weights * (kRowsOfPosterior * variances + scratch.sum.array().cast<double>()).sqrt();

  Vector& w = scratch.second_sum;
  w.resize(slopes.cols());
  w.array() = weights.cast<float>();
  const auto times_w = [&](const float* row) -> double {
    return single::dot(row, w.data(), w.stride());
  };
  combine_rows(table.covariance, w.data(), scratch.sum.data());
  double unexplained = times_w(scratch.sum.data());
  for (std::size_t k = 0; k < observed.size(); ++k)
    unexplained -= times_w(slopes.row(k)) * scratch.sum[static_cast<std::size_t>(observed[k])];
  double variance = kRowsOfPosterior * unexplained;
  for (std::size_t i = 0; i < neighbours.size(); ++i)
    variance += std::pow(times_w(scratch.votes.row(i)), 2);
  return equal_correlation(variance, stds);
}

}  // namespace skillinfer::adaptive
