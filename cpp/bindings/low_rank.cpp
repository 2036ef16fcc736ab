#include "low_rank.hpp"

#include "gaussian/low_rank_fit.hpp"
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

}  // namespace

void register_low_rank(py::module_& module) {
  module.def("is_wide", is_wide);
  module.def("fit_low_rank", fit_wide);
}

}  // namespace skillinfer::bindings
