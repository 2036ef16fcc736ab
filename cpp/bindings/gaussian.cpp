#include "gaussian/conditioning.hpp"
#include "gaussian/covariance.hpp"
#include "gaussian/whitening.hpp"
#include "low_rank.hpp"
#include "summary.hpp"

namespace skillinfer::bindings {
namespace {

py::tuple fit_gaussian(const Array& table, const Array& columns, bool shrink,
                       std::size_t max_iterations, int threads) {
  const ConstMatrix rows = matrix(table);
  const ColumnSummary summary = to_summary(columns, rows);
  const FitOptions options{shrink ? Estimator::kLedoitWolf : Estimator::kSample, max_iterations};
  Gaussian fitted = run(threads, [&](const auto& e) { return fit(rows, summary, options, e); });
  return py::make_tuple(to_array(std::move(fitted.mean)),
                        to_array(std::move(fitted.covariance)).reshape({rows.cols, rows.cols}),
                        to_array(std::move(fitted.inflation)), fitted.shrinkage, fitted.iterations,
                        fitted.converged);
}

py::tuple condition_batch(const Array& mean, const py::object& covariance, const Array& inflation,
                          const Array& batch, const Array& noise, bool hidden_only, int threads) {
  const Covariance sigma(covariance);
  const GaussianView prior = sigma.view(vector(mean), vector(inflation));
  const ConstMatrix observed = matrix(batch);
  const auto noise_std = vector(noise);
  const Patterns patterns = run(threads, [&](const auto& e) { return Patterns(observed, e); });
  const Output means(observed);
  const Output stds(patterns.size(), observed.cols);
  run(threads, [&](const auto& e) {
    condition_patterns(prior, observed, noise_std, patterns, hidden_only, means.view, stds.view, e);
  });
  const auto numbers = patterns.of_rows();
  return py::make_tuple(means.array, stds.array, IndexArray(std::ssize(numbers), numbers.data()));
}

Array joint_posterior(const Array& mean, const Array& covariance, const Array& inflation,
                      const Array& row, const Array& noise, int threads) {
  const GaussianView prior{vector(mean), matrix(covariance), vector(inflation)};
  const auto values = vector(row);
  const auto noise_std = vector(noise);
  const Output posterior(prior.covariance);
  run(threads,
      [&](const auto& e) { posterior_covariance(prior, values, noise_std, posterior.view, e); });
  return posterior.array;
}

Array whiten_batch(const py::object& covariance, const Array& batch, const Array& noise,
                   const Array& directions, int threads) {
  const Covariance sigma(covariance);
  const GaussianView prior = sigma.view();
  const ConstMatrix deviations = matrix(batch);
  const ConstMatrix loadings = matrix(directions);
  const auto noise_std = vector(noise);
  const Output result(deviations.rows, loadings.rows + 2);
  run(threads,
      [&](const auto& e) { whiten(prior, deviations, noise_std, loadings, result.view, e); });
  return result.array;
}

}  // namespace

void register_gaussian(py::module_& module) {
  module.def("fit_gaussian", fit_gaussian);
  module.def("condition", condition_batch);
  module.def("posterior_covariance", joint_posterior);
  module.def("whiten", whiten_batch);
}

}  // namespace skillinfer::bindings
