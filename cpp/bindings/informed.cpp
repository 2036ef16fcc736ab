#include "informed/informed.hpp"

#include "adaptive.hpp"
#include "summary.hpp"

namespace skillinfer::bindings {
namespace {

using Columns = std::vector<informed::Column>;

py::tuple learn_informed(const Array& rows, const Array& columns, const Array& lower,
                         const Array& upper, const DeclaredLevels& levels, bool is_wide,
                         const Columns& entities, const informed::Texts& features,
                         const IndexArray& groups, std::uint64_t seed, int threads) {
  const ColumnSummary summary = to_summary(columns, matrix(rows));
  const adaptive::Table table{matrix(rows), summary, vector(lower), vector(upper), levels, is_wide};
  const auto numbers = vector(groups);
  auto [base, own] = run(threads, [&](const auto& e) {
    return informed::learn(table, {entities, features}, numbers, seed, e);
  });
  return py::make_tuple(to_arrays(std::move(base)), to_array(std::move(own.weights)),
                        to_array(std::move(own.trust)));
}

std::unique_ptr<informed::Model> restore_informed(const adaptive::Model& base,
                                                  const Columns& entities,
                                                  const informed::Texts& features,
                                                  std::vector<double> weights,
                                                  std::vector<double> trust, int threads) {
  const informed::State state{std::move(weights), std::move(trust)};
  return run(threads, [&](const auto& e) {
    return std::make_unique<informed::Model>(base, informed::Labels{entities, features}, state, e);
  });
}

py::tuple predict_informed(const informed::Model& model, const Array& observed, const Array& noise,
                           const Columns& entities, int threads) {
  const informed::Batch batch{matrix(observed), vector(noise), entities};
  const Output mean(batch.observed);
  const Output scale(batch.observed);
  run(threads, [&](const auto& e) { model.predict(batch, mean.view, scale.view, e); });
  return py::make_tuple(mean.array, scale.array);
}

py::tuple relatives(const informed::Model& model, const Array& observed, const Array& noise,
                    const Columns& entities, std::size_t most, int threads) {
  const informed::Batch batch{matrix(observed), vector(noise), entities};
  const Output rows(batch.observed.rows, most);
  const Output weights(batch.observed.rows, most);
  run(threads, [&](const auto& e) { model.relatives(batch, rows.view, weights.view, e); });
  return py::make_tuple(rows.array, weights.array);
}

}  // namespace

void register_informed(py::module_& module) {
  module.def("learn_informed", learn_informed);
  py::class_<informed::Model>(module, "InformedModel", py::module_local())
      .def(py::init(&restore_informed), py::keep_alive<1, 2>())
      .def("predict", predict_informed)
      .def("relatives", relatives);
}

}  // namespace skillinfer::bindings
