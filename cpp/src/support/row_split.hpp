// The observed and the hidden features of a row.
#pragma once

#include <cstddef>
#include <vector>

#include "support/indices.hpp"

namespace skillinfer {

class RowSplit {
 public:
  void assign(std::span<const double> row);
  [[nodiscard]] Indices observed() const { return Indices(order_).first(n_observed_); }
  [[nodiscard]] Indices hidden() const { return Indices(order_).subspan(n_observed_); }
  [[nodiscard]] Indices all() const { return order_; }

 private:
  std::vector<std::int32_t> order_;
  std::vector<std::int32_t> spare_;
  std::size_t n_observed_ = 0;
};

}  // namespace skillinfer
