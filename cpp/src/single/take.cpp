#include "single/take.hpp"

#include <array>

namespace skillinfer::single {
namespace {

#if defined(EIGEN_VECTORIZE_AVX2)

using LaneColumns = std::array<std::int32_t, kLanes>;

constexpr std::int32_t kStartOfRegister = -static_cast<std::int32_t>(kLanes);

/// Each lane whose column lies in the register at row[start] takes its cell; the others keep
/// theirs. Eigen has no such shuffle, and a processor's own gather is slower.
EIGEN_ALWAYS_INLINE Pack take_lanes(Pack kept, const float* row, std::int32_t start,
                                    const LaneColumns& columns) {
#if defined(EIGEN_VECTORIZE_AVX512)
  const __m512i lanes = _mm512_loadu_si512(columns.data());
  const __mmask16 is_here = _mm512_cmpeq_epi32_mask(
      _mm512_and_si512(lanes, _mm512_set1_epi32(kStartOfRegister)), _mm512_set1_epi32(start));
  return {_mm512_mask_permutexvar_ps(kept.lanes, is_here, lanes, Pack::at(row + start).lanes)};
#else
  const __m256i lanes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(columns.data()));
  const __m256i is_here = _mm256_cmpeq_epi32(
      _mm256_and_si256(lanes, _mm256_set1_epi32(kStartOfRegister)), _mm256_set1_epi32(start));
  return {_mm256_blendv_ps(kept.lanes, _mm256_permutevar8x32_ps(Pack::at(row + start).lanes, lanes),
                           _mm256_castsi256_ps(is_here))};
#endif
}

/// Fills one register of each of the result's rows, from up to kLanes columns.
void take_register(const Block& source, Indices rows, Indices columns, float* to,
                   std::size_t stride) {
  LaneColumns lanes;
  LaneColumns starts;
  std::size_t n_starts = 0;
  lanes.fill(-1);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    lanes[i] = columns[i];
    starts[n_starts] = columns[i] & kStartOfRegister;
    n_starts += i == 0 || starts[n_starts] != (columns[i - 1] & kStartOfRegister) ? 1 : 0;
  }
  for (std::size_t first = 0; first < rows.size(); first += kBand) {
    const float* from[kBand];
    for (std::size_t r = 0; r < kBand; ++r)
      from[r] = source.row(static_cast<std::size_t>(rows[std::min(first + r, rows.size() - 1)]));
    Pack cells[kBand]{};
    SKILLINFER_SHORT_LOOP
    for (std::size_t s = 0; s < n_starts; ++s) {
      for (std::size_t r = 0; r < kBand; ++r)
        cells[r] = take_lanes(cells[r], from[r], starts[s], lanes);
    }
    for (std::size_t r = 0; r < kBand; ++r) {
      if (first + r < rows.size()) cells[r].store(to + (first + r) * stride);
    }
  }
}

#else

/// The same, cell by cell, where a register cannot be shuffled.
void take_register(const Block& source, Indices rows, Indices columns, float* to,
                   std::size_t stride) {
  for (const std::int32_t row : rows) {
    const float* from = source.row(static_cast<std::size_t>(row));
    for (std::size_t i = 0; i < columns.size(); ++i) to[i] = from[columns[i]];
    to += stride;
  }
}

#endif

}  // namespace

void take_rows(const Block& source, Indices rows, Block& result) {
  result.reshape(rows.size(), source.cols());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const float* from = source.row(static_cast<std::size_t>(rows[i]));
    float* to = result.row(i);
    SKILLINFER_SHORT_LOOP
    for (std::size_t j = 0, end = source.stride(); j < end; j += kLanes)
      Pack::at(from + j).store(to + j);
  }
}

void take_cells(const Block& source, Indices rows, Indices columns, Block& result) {
  result.reshape(rows.size(), columns.size());
  for (std::size_t k = 0; k < columns.size() && !rows.empty(); k += kLanes) {
    take_register(source, rows, columns.subspan(k, std::min(kLanes, columns.size() - k)),
                  result.row(0) + k, result.stride());
  }
}

}  // namespace skillinfer::single
