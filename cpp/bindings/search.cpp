#include <limits>

#include "low_rank.hpp"
#include "neighbours/knn.hpp"
#include "skillinfer/selection.hpp"
#include "summary.hpp"

namespace skillinfer::bindings {
namespace {

Array knn(const Array& table, const Array& columns, const Array& weights, const Array& batch,
          std::size_t k, int threads) {
  const ColumnSummary summary = to_summary(columns, matrix(table));
  const SearchTable search{matrix(table), summary, vector(weights)};
  const ConstMatrix observed = matrix(batch);
  const Output prediction(observed);
  run(threads,
      [&](const auto& e) { predict_from_neighbours(search, observed, k, prediction.view, e); });
  return prediction.array;
}

py::tuple nearest(const Array& table, const Array& columns, const Array& weights,
                  const Array& batch, std::size_t k, int threads) {
  const ColumnSummary summary = to_summary(columns, matrix(table));
  const SearchTable search{matrix(table), summary, vector(weights)};
  const ConstMatrix queries = matrix(batch);
  std::vector<std::int64_t> rows(queries.rows * k, -1);
  std::vector<double> squares(rows.size(), std::numeric_limits<double>::infinity());
  const auto keep = [&](std::size_t query, std::span<const Neighbour> found) {
    for (std::size_t place = 0; place < found.size(); ++place) {
      rows[query * k + place] = static_cast<std::int64_t>(found[place].row);
      squares[query * k + place] = found[place].squared_distance;
    }
  };
  run(threads, [&](const auto& e) { find_nearest(search, queries, k, keep, e); });
  return py::make_tuple(to_array(std::move(rows)).reshape({queries.rows, k}),
                        to_array(std::move(squares)).reshape({queries.rows, k}));
}

py::tuple select_features(const py::object& covariance, std::size_t count, double budget,
                          const Array& costs, const std::vector<std::size_t>& candidates,
                          const std::vector<std::size_t>& required, const Array& noise,
                          const Array& targets, const Array& weights, bool swaps) {
  const Covariance sigma(covariance);
  const GaussianView prior = sigma.view();
  const SelectionOptions options{count,           budget,          vector(costs),
                                 candidates,      required,        vector(noise),
                                 matrix(targets), vector(weights), swaps};
  Plan plan = run(1, [&](const auto& e) { return select(prior, options, e); });
  return py::make_tuple(plan.features, to_array(std::move(plan.variance_left)));
}

}  // namespace

void register_search(py::module_& module) {
  module.def("knn", knn);
  module.def("nearest", nearest);
  module.def("select", select_features);
}

}  // namespace skillinfer::bindings
