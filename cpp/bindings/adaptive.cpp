#include "adaptive.hpp"

#include "adaptive/forecast.hpp"
#include "adaptive/outliers.hpp"
#include "adaptive/revision.hpp"
#include "low_rank.hpp"
#include "summary.hpp"

namespace skillinfer::bindings {
namespace {

using adaptive::Forecast;
using adaptive::Model;

py::tuple learn(const Array& rows, const Array& columns, const Array& lower, const Array& upper,
                const DeclaredLevels& levels, bool is_wide, const IndexArray& groups,
                std::uint64_t seed, double least_observed, double most_observed, int threads) {
  const ColumnSummary summary = to_summary(columns, matrix(rows));
  const adaptive::Table table{matrix(rows), summary, vector(lower), vector(upper), levels, is_wide};
  const auto numbers = vector(groups);
  return to_arrays(run(threads, [&](const auto& e) {
    return adaptive::learn(table, numbers, seed, e, {least_observed, most_observed});
  }));
}

std::unique_ptr<Model> restore(const Array& rows, const Array& columns, const Array& lower,
                               const Array& upper, const DeclaredLevels& levels, bool is_wide,
                               const std::array<Array, 5>& arrays, int threads) {
  const ColumnSummary summary = to_summary(columns, matrix(rows));
  const adaptive::Table table{matrix(rows), summary, vector(lower), vector(upper), levels, is_wide};
  const auto part = [&](std::size_t i) {
    return std::vector(vector(arrays[i]).begin(), vector(arrays[i]).end());
  };
  const adaptive::State state{part(0), part(1), part(2), part(3), part(4)};
  return run(threads, [&](const auto& e) { return std::make_unique<Model>(table, state, e); });
}

py::tuple predict(const Model& model, const Array& batch, const Array& noise, int threads) {
  const ConstMatrix observed = matrix(batch);
  const auto noise_std = vector(noise);
  const Output mean(observed);
  const Output scale(observed);
  run(threads,
      [&](const auto& e) { model.predict(observed, noise_std, mean.view, scale.view, e); });
  return py::make_tuple(mean.array, scale.array);
}

Array correlation(const Model& model, const Array& row, const Array& noise) {
  const auto values = vector(row);
  const auto noise_std = vector(noise);
  const Output result(values.size(), values.size());
  run(1, [&](const auto& e) { model.correlation(values, noise_std, result.view, e); });
  return result.array;
}

py::tuple low_rank_correlation(const Model& model, const Array& row, const Array& noise) {
  const auto values = vector(row);
  const auto noise_std = vector(noise);
  return to_arrays(
      run(1, [&](const auto& e) { return model.low_rank_correlation(values, noise_std, e); }));
}

Array combined_std(const Model& model, const Array& batch, const Array& noise,
                   const Array& cell_std, const Array& sums, int threads) {
  const ConstMatrix observed = matrix(batch);
  const auto noise_std = vector(noise);
  const ConstMatrix std = matrix(cell_std);
  const ConstMatrix weights = matrix(sums);
  const Output result(observed.rows, weights.rows);
  run(threads, [&](const auto& e) {
    model.combined_std(observed, noise_std, std, weights, result.view, e);
  });
  return result.array;
}

ArrayOf<bool> is_discrete(const Model& model) { return are_discrete(model.levels()); }

/// The observed batch, and the two arrays that predict returned for it.
using Cells = std::array<Array, 3>;

Forecast forecast_of(const Model& model, const Cells& cells) {
  return {model, matrix(cells[0]), matrix(cells[1]), matrix(cells[2])};
}

Array forecast_std(const Model& model, const Cells& cells, int threads) {
  const Forecast forecast = forecast_of(model, cells);
  const Output result(matrix(cells[0]));
  run(threads, [&](const auto& e) { forecast.std(result.view, e); });
  return result.array;
}

template <auto Function>
Array cell_by_cell(const Model& model, const Cells& cells, const Array& array, int threads) {
  const Forecast forecast = forecast_of(model, cells);
  const ConstMatrix argument = matrix(array);
  const Output result(argument);
  run(threads, [&](const auto& e) { (forecast.*Function)(argument, result.view, e); });
  return result.array;
}

py::tuple forecast_scores(const Model& model, const Cells& cells, const Array& array, int threads) {
  const Forecast forecast = forecast_of(model, cells);
  return cell_scores(matrix(array), threads,
                     [&](const auto&... arguments) { forecast.score(arguments...); });
}

Array fences(const Array& table) {
  const ConstMatrix rows = matrix(table);
  const auto found = run(1, [&](const auto&) { return adaptive::find_fences(rows); });
  const Output result(2, rows.cols);
  for (std::size_t j = 0; j < rows.cols; ++j) {
    result.view(0, j) = found[j].lower;
    result.view(1, j) = found[j].upper;
  }
  return result.array;
}

}  // namespace

void register_adaptive(py::module_& module) {
  module.def("learn_adaptive", learn);
  module.def("adaptive_revision", adaptive::revision);
  module.def("fences", fences);
  // Local, because each extension module defines it.
  py::class_<Model>(module, "AdaptiveModel", py::module_local())
      .def(py::init(&restore))
      .def("predict", predict)
      .def("correlation", correlation)
      .def("low_rank_correlation", low_rank_correlation)
      .def("combined_std", combined_std)
      .def("is_discrete", is_discrete)
      .def("std", forecast_std)
      .def("cdf", cell_by_cell<&Forecast::cdf>)
      .def("quantile", cell_by_cell<&Forecast::quantile>)
      .def("cell_scores", forecast_scores);
}

}  // namespace skillinfer::bindings
