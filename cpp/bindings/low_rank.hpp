// A covariance that crosses as two arrays: its diagonal, and its factor.
#pragma once

#include "arrays.hpp"
#include "skillinfer/gaussian.hpp"

namespace skillinfer::bindings {

inline LowRankView low_rank(const Array& diagonal, const Array& factor) {
  const LowRankView view{vector(diagonal), matrix(factor)};
  if (view.diagonal.size() != view.factor.rows) throw py::value_error("the factor does not fit");
  return view;
}

/// A covariance from Python: a matrix, or a tuple of a diagonal and a factor.
class Covariance {
 public:
  explicit Covariance(const py::object& given) : is_low_rank_(py::isinstance<py::tuple>(given)) {
    if (is_low_rank_) {
      std::tie(diagonal_, cells_) = given.cast<std::pair<Array, Array>>();
    } else {
      cells_ = as_array(given);
      if (!cells_) throw py::type_error("the covariance is not an array of numbers");
    }
  }

  [[nodiscard]] GaussianView view(std::span<const double> mean = {},
                                  std::span<const double> inflation = {}) const {
    if (is_low_rank_) return {mean, {}, inflation, low_rank(diagonal_, cells_)};
    return {mean, matrix(cells_), inflation};
  }

 private:
  bool is_low_rank_;
  Array diagonal_ = no_array();
  Array cells_ = no_array();
};

inline py::tuple to_arrays(LowRank covariance) {
  const std::size_t size = covariance.diagonal.size();
  const std::size_t rank = covariance.rank();
  return py::make_tuple(to_array(std::move(covariance.diagonal)),
                        to_array(std::move(covariance.factor)).reshape({size, rank}));
}

}  // namespace skillinfer::bindings
