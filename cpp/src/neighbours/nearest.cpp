// Distances are first taken in single precision, which fits twice as many rows in a register. The
// few rows that could be among the nearest, given that rounding, are then measured exactly.
//
// The opening tiles' distances are kept until they have given a bound. Later ones are held against
// the bound while still in their registers, and the bound is tightened after each pass.
#include "neighbours/nearest.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "neighbours/coarse_table.hpp"
#include "support/constants.hpp"
#include "support/parallel.hpp"
#include "support/require.hpp"

namespace skillinfer {
namespace {

constexpr std::size_t kRegisters = CoarseTable::kRegisters;
constexpr std::size_t kTileRows = CoarseTable::kTileRows;
constexpr std::size_t kOpeningTiles = 960 / kTileRows;
constexpr std::size_t kLongestPass = 12'288 / kTileRows;
constexpr std::size_t kTilesAtOnce = 6 / kRegisters;  // six sums keep the multipliers busy
constexpr std::size_t kLineBytes = 64;
constexpr float kFar = std::numeric_limits<float>::infinity();
static_assert(kOpeningTiles > 0 && simd::kFloats <= 32,
              "a register's lanes are an unsigned's bits");

template <class Cell>
EIGEN_ALWAYS_INLINE void prefetch(std::span<const Cell> cells) {
  constexpr std::size_t kStep = kLineBytes / sizeof(Cell);
  const std::size_t count = cells.size();
  SKILLINFER_SHORT_LOOP
  for (std::size_t i = 0; i < count; i += kStep) Eigen::internal::prefetch(&cells[i]);
}

class Seeker {
 public:
  void assign(const SearchTable& table, const CoarseTable& tiles, std::span<const double> row) {
    columns_.resize(row.size());
    std::size_t counted = 0;
    for (std::size_t j = 0; j < row.size(); ++j) {
      columns_[counted] = static_cast<std::uint32_t>(j);
      counted +=
          static_cast<std::size_t>(!std::isnan(row[j])) & static_cast<std::size_t>(tiles.counts(j));
    }
    terms_.resize(counted);
    values_.resize(counted);
    weights_.resize(counted);
    double squares = 0.0;
    for (std::size_t k = 0; k < counted; ++k) {
      values_[k] = row[columns_[k]];
      weights_[k] = table.weights[columns_[k]];
      const float coarse = tiles.coarse(columns_[k], values_[k]);
      terms_[k] = {columns_[k] * std::uint32_t{kTileRows}, coarse};
      squares += static_cast<double>(coarse) * static_cast<double>(coarse);
    }
    norm_ = std::sqrt(squares);
    nearest_.clear();
    opening_.resize(std::min(tiles.tiles(), kOpeningTiles) * kTileRows);
    lane_minima_.fill(kFar);
  }

  [[nodiscard]] bool has_columns() const { return !terms_.empty(); }
  [[nodiscard]] std::span<const Neighbour> nearest() const { return nearest_; }

  /// Keeps the distances to one of the opening tiles.
  void open(const CoarseTable& tiles, std::size_t tile) {
    simd::Floats sums[kRegisters];
    measure<1>(tiles, tile, sums);
    float* out = &opening_[tile * kTileRows];
    float* minima = lane_minima_.data();
    for (std::size_t r = 0; r < kRegisters; ++r) {
      simd::store(out + r * simd::kFloats, sums[r]);
      simd::store(minima + r * simd::kFloats,
                  simd::pmin(simd::load(minima + r * simd::kFloats), sums[r]));
    }
  }

  /// Notes the opening tiles' candidates.
  void close_opening(std::size_t k) {
    set_limit(k <= kTileRows ? std::sqrt(static_cast<double>(kth_lane_minimum(k))) : kInfinity);
    note_hits(opening_.data(), opening_.size(), 0);
  }

  /// Notes the candidates in consecutive later tiles.
  template <std::size_t Tiles>
  EIGEN_ALWAYS_INLINE void scan(const CoarseTable& tiles, std::size_t first) {
    using namespace simd;
    Floats sums[Tiles * kRegisters];
    measure<Tiles>(tiles, first, sums);
    Floats least = sums[0];
    for (std::size_t r = 1; r < std::size(sums); ++r) least = pmin(least, sums[r]);
    if (true_lanes(pcmp_le(least, broadcast(limit_))) == 0) return;
    std::array<float, Tiles * kTileRows> distances;  // NOLINT(*-member-init): filled next
    for (std::size_t r = 0; r < std::size(sums); ++r) store(&distances[r * kFloats], sums[r]);
    note_hits(distances.data(), distances.size(), first * kTileRows);
  }

  /// Lists the noted candidates, and has their rows fetched.
  void collect(ConstMatrix rows) {
    candidates_.clear();
    for (auto [first_row, lanes] : std::span(hits_).first(n_hits_)) {
      for (; lanes != 0; lanes &= lanes - 1) {
        const std::size_t row = first_row + static_cast<std::size_t>(std::countr_zero(lanes));
        if (row >= rows.rows) break;
        candidates_.push_back(row);
        prefetch(rows.row(row).first(std::min<std::size_t>(rows.cols, 32)));
      }
    }
    n_hits_ = 0;
  }

  /// Measures the listed candidates exactly, and tightens the limit.
  void settle(ConstMatrix rows, std::size_t k, double unit) {
    measure_exactly(rows, k);
    set_limit(nearest_.size() == k ? std::sqrt(nearest_.back().squared_distance) / unit
                                   : kInfinity);
  }

 private:
  struct Term {
    std::uint32_t offset;  // of the column in a tile
    float value;
  };

  /// A register of rows, with a bit for each that is within the limit.
  struct Hit {
    std::size_t first_row;
    unsigned lanes;
  };

  template <std::size_t Tiles>
  EIGEN_ALWAYS_INLINE void measure(const CoarseTable& tiles, std::size_t first,
                                   simd::Floats* sums) const {
    using namespace simd;
    static_assert(Tiles * kRegisters <= 14,
                  "the sums, a value and a gap must fit sixteen registers");
    std::array<const float*, Tiles> cells{};
    for (std::size_t t = 0; t < Tiles; ++t) cells[t] = tiles.tile(first + t);
    for (std::size_t r = 0; r < Tiles * kRegisters; ++r) sums[r] = broadcast(0.0F);
    SKILLINFER_SHORT_LOOP
    for (const Term& term : terms_) {
      const Floats value = broadcast(term.value);
      for (std::size_t t = 0; t < Tiles; ++t) {
        const float* column = cells[t] + term.offset;
#if defined(__GNUC__)
        __asm__("" : "+r"(column));  // or each load is indexed, which costs x86 an operation more
#endif
        for (std::size_t r = 0; r < kRegisters; ++r) {
          const Floats gap = psub(value, load(column + r * kFloats));
          sums[t * kRegisters + r] = pmadd(gap, gap, sums[t * kRegisters + r]);
        }
      }
    }
  }

  /// It has k different rows at or below it.
  [[nodiscard]] float kth_lane_minimum(std::size_t k) const {
    std::array<std::int32_t, kTileRows> smaller{};
    for (const float other : lane_minima_) {
      for (std::size_t i = 0; i < kTileRows; ++i) smaller[i] += other < lane_minima_[i] ? 1 : 0;
    }
    float kth = 0.0F;
    for (std::size_t i = 0; i < kTileRows; ++i) {
      kth = std::max(kth, static_cast<std::size_t>(smaller[i]) < k ? lane_minima_[i] : 0.0F);
    }
    return kth;
  }

  /// From a distance that none of the k nearest rows exceeds, to a coarse squared one.
  void set_limit(double bound) {
    // Rounding moves a distance d by at most ε ((size + 4) d + 2 ‖query‖), here allowed both ways.
    constexpr auto kEpsilon = static_cast<double>(std::numeric_limits<float>::epsilon());
    bound +=
        2.0 * kEpsilon * (static_cast<double>(terms_.size() + 4) * bound + 2.0 * norm_) + 1e-17;
    limit_ = bound < 1e18 ? static_cast<float>(bound * bound) : kFar;
  }

  void note_hits(const float* distances, std::size_t count, std::size_t first_row) {
    using namespace simd;
    hits_.resize(std::max(hits_.size(), n_hits_ + count / kFloats));
    const Floats limit = broadcast(limit_);
    Hit* hit = hits_.data() + n_hits_;
    for (std::size_t first = 0; first < count; first += kFloats) {  // without a branch
      const unsigned lanes = true_lanes(pcmp_le(load(distances + first), limit));
      *hit = {first_row + first, lanes};
      hit += lanes != 0 ? 1 : 0;
    }
    n_hits_ = static_cast<std::size_t>(hit - hits_.data());
  }

  /// Four rows at a time, so that their cache misses and sums overlap.
  void measure_exactly(ConstMatrix rows, std::size_t k) {
    constexpr std::size_t kTogether = 4;
    for (std::size_t first = 0; first < candidates_.size(); first += kTogether) {
      const std::size_t count = std::min(kTogether, candidates_.size() - first);
      std::array<const double*, kTogether> cells{};
      std::array<double, kTogether> sums{};
      for (std::size_t r = 0; r < kTogether; ++r) {
        cells[r] = rows.row(candidates_[first + std::min(r, count - 1)]).data();
      }
      for (std::size_t c = 0; c < values_.size(); ++c) {
        for (std::size_t r = 0; r < kTogether; ++r) {
          const double gap = (cells[r][columns_[c]] - values_[c]) * weights_[c];
          sums[r] += gap * gap;
        }
      }
      for (std::size_t r = 0; r < count; ++r) offer({sums[r], candidates_[first + r]}, k);
    }
  }

  void offer(Neighbour candidate, std::size_t k) {
    if (nearest_.size() < k) {
      nearest_.push_back(candidate);
    } else if (!(candidate < nearest_.back())) {
      return;
    }
    std::size_t place = nearest_.size() - 1;
    for (; place > 0 && candidate < nearest_[place - 1]; --place)
      nearest_[place] = nearest_[place - 1];
    nearest_[place] = candidate;
  }

  std::vector<Term> terms_;
  float limit_ = kFar;
  std::vector<std::uint32_t> columns_;
  std::vector<double> values_;
  std::vector<double> weights_;
  double norm_ = 0.0;
  AlignedVector<float> opening_;
  std::array<float, kTileRows> lane_minima_{};
  std::vector<Hit> hits_;
  std::size_t n_hits_ = 0;
  std::vector<std::size_t> candidates_;
  std::vector<Neighbour> nearest_;
};

/// Each seeker's rows are on their way from memory while the one before it is measured.
void settle_all(std::span<Seeker* const> seekers, ConstMatrix rows, std::size_t k, double unit) {
  for (std::size_t q = 0; q <= seekers.size(); ++q) {
    if (q < seekers.size()) seekers[q]->collect(rows);
    if (q > 0) seekers[q - 1]->settle(rows, k, unit);
  }
}

/// Each seeker also has its share of the following tiles fetched.
void scan_several(std::span<Seeker* const> seekers, const CoarseTable& coarse, std::size_t tile) {
  const std::size_t next = tile + kTilesAtOnce;
  std::span ahead(coarse.tile(next),
                  std::min(kTilesAtOnce, coarse.tiles() - next) * coarse.stride());
  const std::size_t share = round_up(ahead.size() / seekers.size(), kLineBytes / sizeof(float));
  for (Seeker* seeker : seekers) {
    const auto own = ahead.first(std::min(share, ahead.size()));
    prefetch(own);
    ahead = ahead.subspan(own.size());
    seeker->scan<kTilesAtOnce>(coarse, tile);
  }
}

/// The seekers share each tile while it is in the L1 cache.
void search_together(std::span<Seeker* const> seekers, ConstMatrix rows, const CoarseTable& coarse,
                     std::size_t k, const Execution& execution) {
  std::size_t tile = 0;
  for (; tile < std::min(coarse.tiles(), kOpeningTiles); ++tile) {
    for (Seeker* seeker : seekers) seeker->open(coarse, tile);
  }
  for (Seeker* seeker : seekers) seeker->close_opening(k);
  settle_all(seekers, rows, k, coarse.unit());
  const bool several_fit = kTilesAtOnce * coarse.stride() * sizeof(float) <= 24'000;
  while (tile < coarse.tiles()) {
    poll(execution);
    // A pass as long as all before it finds about k more candidates.
    const std::size_t end = std::min(coarse.tiles(), tile + std::min(tile, kLongestPass));
    for (; several_fit && tile + kTilesAtOnce <= end; tile += kTilesAtOnce)
      scan_several(seekers, coarse, tile);
    for (; tile < end; ++tile) {
      for (Seeker* seeker : seekers) seeker->scan<1>(coarse, tile);
    }
    settle_all(seekers, rows, k, coarse.unit());
  }
}

}  // namespace

void find_nearest(const SearchTable& table, ConstMatrix queries, std::size_t k,
                  const NeighbourSink& sink, const Execution& execution) {
  require(k > 0 && queries.cols == table.rows.cols && table.weights.size() == queries.cols,
          "a search needs k > 0, and queries and weights as wide as the table");
  const CoarseTable coarse(table, execution);
  // A long table comes from memory, which takes more queries to repay.
  const std::size_t together = coarse.tiles() > 4 * kOpeningTiles ? 64 : 16;
  run_tasks((queries.rows + together - 1) / together, execution, [&]() -> Task {
    return [&, seekers = std::vector<Seeker>(std::min(together, queries.rows)),
            active = std::vector<Seeker*>()](std::size_t index, const Execution& inner) mutable {
      const std::size_t begin = index * together;
      const std::size_t count = std::min(together, queries.rows - begin);
      active.clear();
      for (std::size_t q = 0; q < count; ++q) {
        seekers[q].assign(table, coarse, queries.row(begin + q));
        if (seekers[q].has_columns()) active.push_back(&seekers[q]);
      }
      if (!active.empty()) search_together(active, table.rows, coarse, k, inner);
      for (std::size_t q = 0; q < count; ++q) sink(begin + q, seekers[q].nearest());
    };
  });
}

}  // namespace skillinfer
