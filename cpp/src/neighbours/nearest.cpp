// Distances are first taken in single precision, which fits twice as many rows in a register. The
// few rows that could be among the nearest, given that rounding, are then measured exactly.
#include "neighbours/nearest.hpp"

#include <algorithm>
#include <array>

#include "support/constants.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"
#include "support/simd.hpp"

namespace skillinfer {
namespace {

constexpr std::size_t kRegisters = 6;
constexpr std::size_t kTileRows = kRegisters * simd::kFloats;
constexpr std::size_t kTilesPerPass = 64;
constexpr std::size_t kSeekersPerBlock = 16;  // they share each tile while it is in the L1 cache
constexpr float kFar = std::numeric_limits<float>::infinity();

/// The table centred, weighted and scaled into [−1, 1], as [tile][feature][row in tile].
struct CoarseTable {
  std::size_t features;
  std::size_t tiles;
  double unit = 0.0;
  std::vector<double> centre;
  std::vector<double> factor;
  AlignedVector<float> cells;

  CoarseTable(const SearchTable& table, const Execution& execution)
      : features(table.rows.cols),
        tiles((table.rows.rows + kTileRows - 1) / kTileRows),
        centre(table.summary.mean),
        factor(features, 0.0),
        cells(tiles * features * kTileRows, kFar) {
    for (std::size_t j = 0; j < features; ++j) {
      if (!table.counts(j)) continue;
      unit = std::max(unit, (table.summary.max[j] - table.summary.min[j]) * table.weights[j]);
    }
    for (std::size_t j = 0; j < features; ++j) {
      if (table.counts(j)) factor[j] = table.weights[j] / unit;
    }
    for_blocks(tiles, block_size(4 * features * kTileRows), execution, [&](auto begin, auto end) {
      for (std::size_t i = begin * kTileRows; i < std::min(end * kTileRows, table.rows.rows); ++i) {
        float* column = &cells[(i - i % kTileRows) * features + i % kTileRows];
        const double* row = table.rows.row(i).data();
        for (std::size_t j = 0; j < features; ++j) column[j * kTileRows] = coarse(j, row[j]);
      }
    });
  }

  [[nodiscard]] float coarse(std::size_t column, double value) const {
    return static_cast<float>((value - centre[column]) * factor[column]);
  }
};

struct Seeker {
  std::vector<std::uint32_t> columns;
  std::vector<double> values;
  std::vector<double> weights;
  std::vector<float> coarse;
  std::size_t size = 0;
  double norm = 0.0;
  std::vector<Neighbour> nearest;
  std::vector<std::size_t> candidates;
  std::size_t n_candidates = 0;
  AlignedVector<float> distances;
  std::array<float, kTileRows> lane_minima{};

  void assign(const SearchTable& table, const CoarseTable& tiles, std::span<const double> row) {
    columns.resize(row.size());
    std::size_t counted = 0;
    for (std::size_t j = 0; j < row.size(); ++j) {
      columns[counted] = static_cast<std::uint32_t>(j);
      counted += static_cast<std::size_t>(!std::isnan(row[j])) &
                 static_cast<std::size_t>(tiles.factor[j] > 0.0);
    }
    size = counted;
    values.resize(size);
    weights.resize(size);
    coarse.resize(size);
    double squares = 0.0;
    for (std::size_t k = 0; k < size; ++k) {
      values[k] = row[columns[k]];
      weights[k] = table.weights[columns[k]];
      coarse[k] = tiles.coarse(columns[k], values[k]);
      squares += static_cast<double>(coarse[k]) * static_cast<double>(coarse[k]);
    }
    norm = std::sqrt(squares);
    nearest.clear();
    distances.resize(std::min(tiles.tiles, kTilesPerPass) * kTileRows);
  }

  void measure_tile(const float* tile, std::size_t place) {
    simd::Floats sums[kRegisters];
    for (auto& sum : sums) sum = simd::broadcast(0.0F);
    for (std::size_t k = 0; k < size; ++k) {
      const float* column = tile + columns[k] * kTileRows;
      const simd::Floats value = simd::broadcast(coarse[k]);
      for (std::size_t r = 0; r < kRegisters; ++r) {
        const simd::Floats gap = simd::psub(value, simd::load(column + r * simd::kFloats));
        sums[r] = simd::pmadd(gap, gap, sums[r]);
      }
    }
    float* out = &distances[place * kTileRows];
    float* minima = lane_minima.data();
    for (std::size_t r = 0; r < kRegisters; ++r) {
      simd::store(out + r * simd::kFloats, sums[r]);
      simd::store(minima + r * simd::kFloats,
                  simd::pmin(simd::load(minima + r * simd::kFloats), sums[r]));
    }
  }

  /// A coarse squared distance that none of the k nearest rows can exceed.
  [[nodiscard]] float threshold(std::size_t k, double unit) const {
    double bound = kInfinity;
    if (nearest.size() == k) {
      bound = std::sqrt(nearest.back().squared_distance) / unit;
    } else if (k <= kTileRows) {
      // The k-th smallest lane minimum has k different rows at or below it.
      std::array<std::int32_t, kTileRows> smaller{};
      for (const float other : lane_minima) {
        for (std::size_t i = 0; i < kTileRows; ++i) smaller[i] += other < lane_minima[i] ? 1 : 0;
      }
      float kth = 0.0F;
      for (std::size_t i = 0; i < kTileRows; ++i) {
        kth = std::max(kth, static_cast<std::size_t>(smaller[i]) < k ? lane_minima[i] : 0.0F);
      }
      bound = std::sqrt(static_cast<double>(kth));
    }
    // Rounding moves a distance d by at most ε ((size + 4) d + 2 ‖query‖), here allowed both ways.
    constexpr auto kEpsilon = static_cast<double>(std::numeric_limits<float>::epsilon());
    bound += 2.0 * kEpsilon * (static_cast<double>(size + 4) * bound + 2.0 * norm) + 1e-17;
    return bound < 1e18 ? static_cast<float>(bound * bound) : kFar;
  }

  /// Exact distances, four rows at a time so that their cache misses and sums overlap.
  void measure_exactly(ConstMatrix rows, std::size_t k) {
    constexpr std::size_t kTogether = 4;
    for (std::size_t first = 0; first < n_candidates; first += kTogether) {
      const std::size_t count = std::min(kTogether, n_candidates - first);
      std::array<const double*, kTogether> cells{};
      std::array<double, kTogether> sums{};
      for (std::size_t r = 0; r < kTogether; ++r) {
        cells[r] = rows.row(candidates[first + std::min(r, count - 1)]).data();
      }
      for (std::size_t c = 0; c < size; ++c) {
        for (std::size_t r = 0; r < kTogether; ++r) {
          const double gap = (cells[r][columns[c]] - values[c]) * weights[c];
          sums[r] += gap * gap;
        }
      }
      for (std::size_t r = 0; r < count; ++r) offer({sums[r], candidates[first + r]}, k);
    }
  }

  void offer(Neighbour candidate, std::size_t k) {
    if (nearest.size() < k) {
      nearest.push_back(candidate);
    } else if (!(candidate < nearest.back())) {
      return;
    }
    std::size_t place = nearest.size() - 1;
    for (; place > 0 && candidate < nearest[place - 1]; --place)
      nearest[place] = nearest[place - 1];
    nearest[place] = candidate;
  }

  void refine(ConstMatrix rows, std::size_t first_row, std::size_t count, std::size_t k,
              double unit) {
    const float limit = threshold(k, unit);
    // Two passes without branches: first the registers that hold a candidate, then their rows.
    std::array<std::uint16_t, kTilesPerPass * kRegisters> hits;  // NOLINT(*-member-init)
    std::size_t n_hits = 0;
    for (std::size_t first = 0; first < count; first += simd::kFloats) {
      hits[n_hits] = static_cast<std::uint16_t>(first);
      n_hits +=
          simd::predux_any(simd::pcmp_le(simd::load(&distances[first]), simd::broadcast(limit)))
              ? 1
              : 0;
    }
    candidates.resize(std::max(candidates.size(), n_hits * simd::kFloats));
    std::size_t found = 0;
    for (const std::size_t first : std::span(hits).first(n_hits)) {
      for (std::size_t i = first; i < std::min(first + simd::kFloats, count); ++i) {
        candidates[found] = first_row + i;
        found += distances[i] <= limit ? 1 : 0;
      }
    }
    n_candidates = found;
    measure_exactly(rows, k);
  }
};

}  // namespace

void find_nearest(const SearchTable& table, ConstMatrix queries, std::size_t k,
                  const NeighbourSink& sink, const Execution& execution) {
  require(k > 0 && queries.cols == table.rows.cols && table.weights.size() == queries.cols,
          "a search needs k > 0, and queries and weights as wide as the table");
  const CoarseTable coarse(table, execution);
  const std::size_t blocks = (queries.rows + kSeekersPerBlock - 1) / kSeekersPerBlock;
  run_tasks(blocks, execution, [&]() -> Task {
    return [&, scratch = std::vector<Seeker>(kSeekersPerBlock)](std::size_t index,
                                                                const Execution& inner) mutable {
      const std::size_t begin = index * kSeekersPerBlock;
      const auto block = std::span(scratch).first(std::min(kSeekersPerBlock, queries.rows - begin));
      for (std::size_t q = 0; q < block.size(); ++q) {
        block[q].assign(table, coarse, queries.row(begin + q));
      }
      for (std::size_t first = 0; first < coarse.tiles; first += kTilesPerPass) {
        poll(inner);
        const std::size_t tiles = std::min(kTilesPerPass, coarse.tiles - first);
        for (Seeker& query : block) query.lane_minima.fill(kFar);
        for (std::size_t t = 0; t < tiles; ++t) {
          const float* tile = &coarse.cells[(first + t) * coarse.features * kTileRows];
          for (Seeker& query : block) query.measure_tile(tile, t);
        }
        const std::size_t count = std::min(tiles * kTileRows, table.rows.rows - first * kTileRows);
        for (Seeker& query : block) {
          if (query.size > 0) query.refine(table.rows, first * kTileRows, count, k, coarse.unit);
        }
      }
      for (std::size_t q = 0; q < block.size(); ++q) sink(begin + q, block[q].nearest);
    };
  });
}

}  // namespace skillinfer
