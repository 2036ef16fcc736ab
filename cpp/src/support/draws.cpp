#include "support/draws.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "support/constants.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"
#include "support/require.hpp"

namespace skillinfer {
namespace {

bool all_below(std::span<const std::int64_t> indices, std::size_t size) {
  return std::all_of(indices.begin(), indices.end(),
                     [size](std::int64_t index) { return static_cast<std::size_t>(index) < size; });
}

}  // namespace

void draw_permutation(DrawKey key, std::span<std::int64_t> order) {
  Random random{key.seed, key.purpose, key.split};
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t i = 0; i + 1 < order.size(); ++i) {
    std::swap(order[i], order[i + random.below(order.size() - i)]);
  }
}

void draw_observations(ConstMatrix table, const Reveal& reveal, Matrix observed, Matrix hidden,
                       const Execution& execution) {
  require(observed.rows == reveal.entities.size() && observed.cols == table.cols &&
              same_shape(observed, hidden) && reveal.counts.size() == observed.rows &&
              reveal.noise.size() == table.cols,
          "the shapes of a draw do not agree");
  require(all_below(reveal.entities, table.rows) && all_below(reveal.candidates, table.cols),
          "an entity or a column lies outside the table");
  const auto draw_block = [&](std::vector<std::size_t>& pool, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      const auto entity = static_cast<std::size_t>(reveal.entities[i]);
      const auto row = table.row(entity);
      std::copy(row.begin(), row.end(), hidden.row(i).begin());
      std::fill_n(observed.row(i).begin(), row.size(), kNaN);
      std::size_t real = 0;
      for (const std::int64_t candidate : reveal.candidates) {
        pool[real] = static_cast<std::size_t>(candidate);
        real += std::isnan(row[pool[real]]) ? 0 : 1;
      }
      Random random{reveal.key.seed, reveal.key.purpose, reveal.key.split, entity};
      const std::size_t count = std::min(real, static_cast<std::size_t>(reveal.counts[i]));
      for (std::size_t step = 0; step < count; ++step) {
        std::swap(pool[step], pool[step + random.below(real - step)]);
        const std::size_t column = pool[step];
        observed(i, column) = row[column] + reveal.noise[column] * random.normal();
        hidden(i, column) = kNaN;
      }
    }
  };
  for_blocks(
      observed.rows, block_size(32 * table.cols), execution,
      [&] { return std::vector<std::size_t>(reveal.candidates.size()); }, draw_block);
}

}  // namespace skillinfer
