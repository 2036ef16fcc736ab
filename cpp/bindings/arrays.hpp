// NumPy arrays as the core's views, and calls that release the GIL yet obey Ctrl-C.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "gil.hpp"
#include "scores/distribution_scores.hpp"
#include "skillinfer/execution.hpp"
#include "skillinfer/view.hpp"
#include "support/levels.hpp"

namespace skillinfer::bindings {

namespace py = pybind11;

template <class T>
using ArrayOf = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Array = ArrayOf<double>;
using IndexArray = ArrayOf<std::int64_t>;

/// Holds no array, where `Array()` would have NumPy make an empty one.
inline Array no_array() { return py::reinterpret_steal<Array>(py::handle()); }

/// None, if NumPy cannot convert it. An array that fits already is spared NumPy's conversion.
inline Array as_array(py::handle given) {
  if (py::isinstance<Array>(given)) return py::reinterpret_borrow<Array>(given);
  return or_hang([given] { return Array::ensure(given); });  // NumPy copies without the GIL
}

}  // namespace skillinfer::bindings

/// pybind11's own caster makes an empty array for each argument: a fifth of a profile's step.
template <>
struct pybind11::detail::type_caster<skillinfer::bindings::Array> {
  PYBIND11_TYPE_CASTER(skillinfer::bindings::Array, const_name("numpy.ndarray"));

  type_caster() : value(skillinfer::bindings::no_array()) {}

  bool load(handle given, bool /*convert*/) {
    value = skillinfer::bindings::as_array(given);
    return static_cast<bool>(value);
  }
  static handle cast(const handle& array, return_value_policy /*policy*/, handle /*parent*/) {
    return array.inc_ref();
  }
};

namespace skillinfer::bindings {

inline ConstMatrix matrix(const Array& array) {
  if (array.ndim() != 2) throw py::value_error("expected a matrix");
  return {array.data(), static_cast<std::size_t>(array.shape(0)),
          static_cast<std::size_t>(array.shape(1))};
}

template <class T>
std::span<const T> vector(const ArrayOf<T>& array) {
  if (array.ndim() != 1) throw py::value_error("expected a vector");
  return {array.data(), static_cast<std::size_t>(array.size())};
}

/// A new matrix, with the view that the core writes through.
struct Output {
  Output(std::size_t rows, std::size_t cols)
      : array({rows, cols}), view{array.mutable_data(), rows, cols} {}
  explicit Output(ConstMatrix like) : Output(like.rows, like.cols) {}

  Array array;
  Matrix view;
};

/// Hands a vector's memory to NumPy.
template <class T>
ArrayOf<T> to_array(std::vector<T> values) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const py::capsule owner(owned.get(), [](void* p) { delete static_cast<std::vector<T>*>(p); });
  const std::vector<T>* kept = owned.release();
  return ArrayOf<T>(std::ssize(*kept), kept->data(), owner);
}

inline ArrayOf<bool> are_discrete(std::span<const Levels> levels) {
  ArrayOf<bool> discrete(std::ssize(levels));
  std::transform(levels.begin(), levels.end(), discrete.mutable_data(),
                 [](const Levels& feature) { return !feature.empty(); });
  return discrete;
}

/// Runs work(execution) without the GIL, yet obeying Ctrl-C and the cancellation of worker threads.
template <class Work>
auto run(int threads, Work work) {
  const Released released;
  return work(Execution{threads, [&released] { released.check(); }});
}

/// The three arrays that score(truth, cells, execution) fills.
template <class Score>
py::tuple cell_scores(ConstMatrix truth, int threads, Score score) {
  const CellScores<Output> cells{Output(truth), Output(truth), Output(truth)};
  const CellScores<Matrix> views{cells.covered.view, cells.log_likelihood.view, cells.crps.view};
  run(threads, [&](const auto& e) { score(truth, views, e); });
  return py::make_tuple(cells.covered.array, cells.log_likelihood.array, cells.crps.array);
}

void register_adaptive(py::module_& module);
void register_assessment(py::module_& module);
void register_tables(py::module_& module);
void register_gaussian(py::module_& module);
void register_informed(py::module_& module);
void register_low_rank(py::module_& module);
void register_scores(py::module_& module);
void register_search(py::module_& module);

}  // namespace skillinfer::bindings
