#include "support/batch.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "support/constants.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"
#include "support/simd.hpp"

namespace skillinfer {

void place_columns(StridedMatrix source, std::span<const std::int64_t> positions, Matrix target,
                   std::span<double> low, std::span<double> high, const Execution& execution) {
  require(positions.size() == source.cols && low.size() == source.cols &&
              high.size() == source.cols && target.rows == source.rows &&
              std::all_of(positions.begin(), positions.end(),
                          [&](auto j) { return static_cast<std::size_t>(j) < target.cols; }),
          "the batch does not fit the population's features");
  std::fill(low.begin(), low.end(), kInfinity);
  std::fill(high.begin(), high.end(), -kInfinity);
  std::mutex extremes;
  constexpr std::size_t kRows = 16;  // this many target rows stay in the L1 cache
  const auto place_block = [&](std::size_t begin, std::size_t end) {
    std::vector<double> my_low(source.cols, kInfinity);
    std::vector<double> my_high(source.cols, -kInfinity);
    for (std::size_t first = begin; first < end; first += kRows) {
      const std::size_t count = std::min(kRows, end - first);
      if (source.cols < target.cols) std::fill_n(&target(first, 0), count * target.cols, kNaN);
      for (std::size_t c = 0; c < source.cols; ++c) {
        const double* from = source.data + static_cast<std::ptrdiff_t>(first) * source.row_stride +
                             static_cast<std::ptrdiff_t>(c) * source.col_stride;
        double* to = &target(first, static_cast<std::size_t>(positions[c]));
        double least = my_low[c];
        double most = my_high[c];
        for (std::size_t i = 0; i < count; ++i) {
          const double value = from[static_cast<std::ptrdiff_t>(i) * source.row_stride];
          to[i * target.cols] = value;
          least = value < least ? value : least;
          most = value > most ? value : most;
        }
        my_low[c] = least;
        my_high[c] = most;
      }
    }
    const std::scoped_lock lock(extremes);
    for (std::size_t c = 0; c < source.cols; ++c) {
      low[c] = std::min(low[c], my_low[c]);
      high[c] = std::max(high[c], my_high[c]);
    }
  };
  for_blocks(source.rows, round_up(block_size(target.cols), kRows), execution, place_block);
}

}  // namespace skillinfer
