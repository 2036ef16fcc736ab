// A covariance that crosses as two arrays: its diagonal, and its factor.
#pragma once

#include "arrays.hpp"
#include "skillinfer/low_rank.hpp"

namespace skillinfer::bindings {

inline LowRankView low_rank(const Array& diagonal, const Array& factor) {
  const LowRankView view{vector(diagonal), matrix(factor)};
  if (view.diagonal.size() != view.factor.rows) throw py::value_error("the factor does not fit");
  return view;
}

inline py::tuple to_arrays(LowRank covariance) {
  const std::size_t size = covariance.diagonal.size();
  const std::size_t rank = covariance.rank();
  return py::make_tuple(to_array(std::move(covariance.diagonal)),
                        to_array(std::move(covariance.factor)).reshape({size, rank}));
}

}  // namespace skillinfer::bindings
