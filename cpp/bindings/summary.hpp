// A ColumnSummary crosses to Python as the five rows count, mean, std, min and max.
#pragma once

#include "arrays.hpp"
#include "support/columns.hpp"

namespace skillinfer::bindings {

inline ColumnSummary to_summary(const Array& array, ConstMatrix table) {
  const ConstMatrix rows = matrix(array);
  if (rows.rows != 5 || rows.cols != table.cols) throw py::value_error("not this table's summary");
  const auto row = [&](std::size_t i) {
    return std::vector(rows.row(i).begin(), rows.row(i).end());
  };
  return {row(0), row(1), row(2), row(3), row(4)};
}

inline Array from_summary(const ColumnSummary& summary) {
  const Output out(5, summary.count.size());
  double* next = out.view.data;
  for (const auto* row :
       {&summary.count, &summary.mean, &summary.std, &summary.min, &summary.max}) {
    next = std::copy(row->begin(), row->end(), next);
  }
  return out.array;
}

}  // namespace skillinfer::bindings
