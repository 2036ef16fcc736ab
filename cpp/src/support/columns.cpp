#include "support/columns.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "support/constants.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"
#include "support/require.hpp"

namespace skillinfer {
namespace {

// The restrict qualifiers let the compiler vectorise across columns. NaN fails every comparison.
void add_row(const double* __restrict row, std::size_t size, double* __restrict count,
             double* __restrict sum, double* __restrict low, double* __restrict high) {
  for (std::size_t j = 0; j < size; ++j) {
    const double value = row[j];
    count[j] += std::isnan(value) ? 0.0 : 1.0;
    sum[j] += std::isnan(value) ? 0.0 : value;
    low[j] = value < low[j] ? value : low[j];
    high[j] = value > high[j] ? value : high[j];
  }
}

void add_squares(const double* __restrict row, const double* __restrict mean, std::size_t size,
                 double* __restrict squares) {
  for (std::size_t j = 0; j < size; ++j) {
    const double square = (row[j] - mean[j]) * (row[j] - mean[j]);
    squares[j] += std::isnan(square) ? 0.0 : square;
  }
}

}  // namespace

bool ColumnSummary::is_complete(std::size_t rows) const {
  return std::all_of(count.begin(), count.end(),
                     [rows](double n) { return n == 0.0 || n == static_cast<double>(rows); });
}

ColumnSummary summarize_columns(ConstMatrix rows, const Execution& execution) {
  const std::size_t width = rows.cols;
  const std::vector<double> zeros(width, 0.0);
  ColumnSummary total{zeros, zeros, zeros, std::vector(width, kInfinity),
                      std::vector(width, -kInfinity)};
  // Fixed blocks, added in order: the sums do not depend on the thread count.
  const std::size_t block = std::max({block_size(width), rows.rows / 256, std::size_t{64}});
  std::vector<ColumnSummary> parts((rows.rows + block - 1) / block, total);

  for_blocks(rows.rows, block, execution, [&](std::size_t begin, std::size_t end) {
    ColumnSummary& part = parts[begin / block];
    for (std::size_t i = begin; i < end; ++i) {
      add_row(rows.row(i).data(), width, part.count.data(), part.mean.data(), part.min.data(),
              part.max.data());
    }
  });
  for (std::size_t j = 0; j < width; ++j) {
    for (const ColumnSummary& part : parts) {
      total.count[j] += part.count[j];
      total.mean[j] += part.mean[j];
      total.min[j] = std::min(total.min[j], part.min[j]);
      total.max[j] = std::max(total.max[j], part.max[j]);
    }
    if (total.count[j] == 0.0) total.min[j] = total.max[j] = kNaN;
    total.mean[j] = total.min[j] < total.max[j] ? total.mean[j] / total.count[j] : total.min[j];
  }

  for_blocks(rows.rows, block, execution, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      add_squares(rows.row(i).data(), total.mean.data(), width, parts[begin / block].std.data());
    }
  });
  for (std::size_t j = 0; j < width; ++j) {
    for (const ColumnSummary& part : parts) total.std[j] += part.std[j];
    total.std[j] = total.count[j] > 0.0 ? std::sqrt(total.std[j] / total.count[j]) : kNaN;
  }
  return total;
}

void hash_rows(ConstMatrix rows, std::span<std::uint64_t> hashes, const Execution& execution) {
  require(hashes.size() == rows.rows, "hashes needs a place for each row");
  for_blocks(rows.rows, block_size(rows.cols), execution, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      std::uint64_t hash = 0;
      for (std::size_t j = 0; j < rows.cols; ++j) {
        const double value = rows(i, j);
        const double canonical = std::isnan(value) ? kNaN : value + 0.0;  // −0 + 0 = +0
        hash += mix_bits(std::bit_cast<std::uint64_t>(canonical) + (j + 1) * kGoldenGamma);
      }
      hashes[i] = hash;
    }
  });
}

}  // namespace skillinfer
