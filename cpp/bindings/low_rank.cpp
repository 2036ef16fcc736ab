#include "low_rank.hpp"

#include "gaussian/low_rank_conditioning.hpp"
#include "gaussian/low_rank_fit.hpp"
#include "linalg/row_lengths.hpp"
#include "summary.hpp"

namespace skillinfer::bindings {
namespace {

py::tuple fit_wide(const Array& table, const Array& columns, bool shrink,
                   std::size_t max_iterations, int threads) {
  const ConstMatrix rows = matrix(table);
  const ColumnSummary summary = to_summary(columns, rows);
  const FitOptions options{shrink ? Estimator::kLedoitWolf : Estimator::kSample, max_iterations};
  auto [fitted, row_weight] =
      run(threads, [&](const auto& e) { return fit_low_rank(rows, summary, options, e); });
  return py::make_tuple(to_array(std::move(fitted.mean)), to_arrays(std::move(fitted.low_rank)),
                        row_weight, to_array(std::move(fitted.inflation)), fitted.shrinkage,
                        fitted.iterations, fitted.converged);
}

Array rebuild(const Array& table, const Array& mean, double row_weight, const Array& rest) {
  const ConstMatrix rows = matrix(table);
  std::vector<double> factor = rebuild_factor(rows, vector(mean), row_weight, vector(rest));
  const std::size_t rank = factor.size() / rows.cols;
  return to_array(std::move(factor)).reshape({rows.cols, rank});
}

py::tuple wide_posterior(const Array& mean, const py::object& covariance, const Array& inflation,
                         const Array& row, const Array& noise) {
  const Covariance sigma(covariance);
  const GaussianView prior = sigma.view(vector(mean), vector(inflation));
  const auto values = vector(row);
  const auto noise_std = vector(noise);
  return to_arrays(
      run(1, [&](const auto& e) { return low_rank_posterior(prior, values, noise_std, e); }));
}

Array wide_combined_std(const Array& mean, const py::object& covariance, const Array& inflation,
                        const Array& batch, const Array& noise, const Array& weights, int threads) {
  const Covariance sigma(covariance);
  const GaussianView prior = sigma.view(vector(mean), vector(inflation));
  const ConstMatrix observed = matrix(batch);
  const ConstMatrix sums = matrix(weights);
  const auto noise_std = vector(noise);
  const Output stds(observed.rows, sums.rows);
  run(threads, [&](const auto& e) {
    low_rank_combined_std(prior, observed, noise_std, sums, stds.view, e);
  });
  return stds.array;
}

Array row_lengths(const Array& diagonal, const Array& factor, const Array& weights) {
  const LowRankView sigma = low_rank(diagonal, factor);
  const auto each = vector(weights);
  return to_array(run(1, [&](const auto& e) { return squared_row_lengths(sigma, each, e); }));
}

}  // namespace

void register_low_rank(py::module_& module) {
  module.def("is_wide", is_wide);
  module.def("fit_low_rank", fit_wide);
  module.def("squared_row_lengths", row_lengths);
  module.def("rebuild_factor", rebuild);
  module.def("low_rank_posterior", wide_posterior);
  module.def("low_rank_combined_std", wide_combined_std);
}

}  // namespace skillinfer::bindings
