#include "adaptive/overlap.hpp"

#include <algorithm>
#include <numeric>

namespace skillinfer::adaptive {
namespace {

// A pair seen in this many rows owes about half of its correlation to EM's prior.
constexpr double kPriorRows = 6.0;

/// For each feature, the first one that a chain of rows links it to.
std::vector<Index> find_blocks(const RowMatrix& rows) {
  std::vector<Index> first(view_of(rows).cols);
  std::iota(first.begin(), first.end(), Index{0});
  const auto parent = first.begin();
  const auto root = [&](Index j) {
    while (parent[j] != j) j = parent[j] = parent[parent[j]];
    return j;
  };
  for (Index i = 0; i < rows.rows(); ++i) {
    Index joined = -1;
    for (Index j = 0; j < rows.cols(); ++j) {
      if (std::isnan(rows(i, j))) continue;
      const Index own = root(j);
      if (joined < 0) joined = own;
      parent[std::max(own, joined)] = std::min(own, joined);
      joined = std::min(own, joined);
    }
  }
  for (Index& j : first) j = root(j);
  return first;
}

}  // namespace

Overlap::Overlap(const RowMatrix& rows, bool is_wide) : n_rows_(static_cast<double>(rows.rows())) {
  std::vector<Index> with_holes;
  for (Index i = 0; i < rows.rows(); ++i) {
    if (rows.row(i).hasNaN()) with_holes.push_back(i);
  }
  if (with_holes.empty()) return;
  counts_.setConstant(rows.cols(), n_rows_);
  for (const Index i : with_holes) counts_ -= rows.row(i).array().isNaN().cast<double>();
  blocks_ = find_blocks(rows);
  if (is_wide) return;
  const RowMatrix real = (!rows(with_holes, kAll).array().isNaN()).cast<double>();
  RowMatrix pairs;
  multiply_transposed(view_of(real), view_of(real), pairs);
  pairs_ = single::narrowed(pairs.array() + (n_rows_ - static_cast<double>(with_holes.size())));
}

double Overlap::scarcity(Index j) const {
  return is_complete() ? 0.0 : 1.0 / std::sqrt(std::max(count(j), 1.0)) - 1.0 / std::sqrt(n_rows_);
}

void Overlap::separate_blocks(Matrix covariance) const {
  for (std::size_t a = 0; a < blocks_.size(); ++a) {
    for (std::size_t b = 0; b < blocks_.size(); ++b) {
      if (blocks_[a] != blocks_[b]) covariance(a, b) = 0.0;
    }
  }
}

void Overlap::unsupported_shares(const CentredTable& table, Indices observed, const Block& slopes,
                                 Scratch& scratch, RowArray& shares) const {
  shares.setZero(table.mean.size());
  if (is_complete()) return;
  float* stds = scratch.multiples.resize(observed.size());
  for (std::size_t k = 0; k < observed.size(); ++k)
    stds[k] = std::sqrt(static_cast<float>(table.variances[observed[k]]));
  float* result = scratch.sum.resize(slopes.cols());
  const Pack per_row = Pack::all(static_cast<float>(pair_weight_ / kPriorRows));
  for (std::size_t j = 0; j < slopes.stride(); j += single::kLanes) {
    Pack sum = Pack::all(0.0F);
    Pack total = Pack::all(1e-30F);
    for (std::size_t k = 0; k < observed.size(); ++k) {
      const Pack weight = abs(Pack::at(slopes.row(k) + j)) * Pack::all(stds[k]);
      const Pack rows = Pack::at(pairs_.row(static_cast<std::size_t>(observed[k])) + j) * per_row;
      sum = sum + weight / madd(rows * rows, rows, Pack::all(1.0F));
      total = total + weight;
    }
    (sum / total).store(result + j);
  }
  shares = scratch.sum.array().cast<double>();
}

}  // namespace skillinfer::adaptive
