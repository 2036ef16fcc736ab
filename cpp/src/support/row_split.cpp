#include "support/row_split.hpp"

#include <algorithm>
#include <cmath>

namespace skillinfer {

void RowSplit::assign(std::span<const double> row) {
  order_.resize(row.size());
  spare_.resize(row.size());
  std::size_t seen = 0;
  for (std::size_t j = 0; j < row.size(); ++j) {  // without a branch: masks are unpredictable
    order_[seen] = spare_[j - seen] = static_cast<std::int32_t>(j);
    seen += std::isnan(row[j]) ? 0 : 1;
  }
  std::copy_n(spare_.data(), row.size() - seen, order_.data() + seen);
  n_observed_ = seen;
}

}  // namespace skillinfer
