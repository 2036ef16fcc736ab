#include "summary.hpp"
#include "support/batch.hpp"
#include "support/draws.hpp"
#include "support/levels.hpp"

namespace skillinfer::bindings {
namespace {

Array summarize(const Array& table, int threads) {
  const ConstMatrix rows = matrix(table);
  return from_summary(run(threads, [&](const auto& e) { return summarize_columns(rows, e); }));
}

ArrayOf<bool> discrete_columns(const Array& table) {
  const ConstMatrix rows = matrix(table);
  return are_discrete(run(1, [&](const auto&) { return find_levels(rows); }));
}

ArrayOf<std::uint64_t> row_hashes(const Array& table, int threads) {
  const ConstMatrix rows = matrix(table);
  std::vector<std::uint64_t> hashes(rows.rows);
  run(threads, [&](const auto& e) { hash_rows(rows, hashes, e); });
  return to_array(std::move(hashes));
}

py::tuple place(const py::array_t<double>& values, const IndexArray& positions, std::size_t width,
                int threads) {
  constexpr auto kItem = static_cast<py::ssize_t>(sizeof(double));
  if (values.ndim() != 2 || values.strides(0) % kItem != 0 || values.strides(1) % kItem != 0) {
    throw py::value_error("expected an aligned matrix");
  }
  const StridedMatrix source{values.data(), static_cast<std::size_t>(values.shape(0)),
                             static_cast<std::size_t>(values.shape(1)), values.strides(0) / kItem,
                             values.strides(1) / kItem};
  const Output placed(source.rows, width);
  const Output extremes(2, source.cols);
  const auto columns = vector(positions);
  run(threads, [&](const auto& e) {
    place_columns(source, columns, placed.view, extremes.view.row(0), extremes.view.row(1), e);
  });
  return py::make_tuple(placed.array, extremes.array);
}

IndexArray permutation(std::uint64_t seed, std::uint64_t purpose, std::uint64_t split,
                       std::size_t size) {
  std::vector<std::int64_t> order(size);
  draw_permutation({seed, purpose, split}, order);
  return to_array(std::move(order));
}

py::tuple reveal(const Array& table, std::uint64_t seed, std::uint64_t purpose, std::uint64_t split,
                 const IndexArray& entities, const IndexArray& candidates, const IndexArray& counts,
                 const Array& noise, int threads) {
  const ConstMatrix rows = matrix(table);
  const Reveal request{
      {seed, purpose, split}, vector(entities), vector(candidates), vector(counts), vector(noise)};
  const Output observed(request.entities.size(), rows.cols);
  const Output hidden(observed.view);
  run(threads,
      [&](const auto& e) { draw_observations(rows, request, observed.view, hidden.view, e); });
  return py::make_tuple(observed.array, hidden.array);
}

}  // namespace

void register_tables(py::module_& module) {
  module.def("summarize", summarize);
  module.def("discrete_columns", discrete_columns);
  module.def("row_hashes", row_hashes);
  module.def("place", place);
  module.def("permutation", permutation);
  module.def("reveal", reveal);
}

}  // namespace skillinfer::bindings
