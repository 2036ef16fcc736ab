// Goodnight's (1979) sweep on pivot k is one update of rank one: take the column c out of the
// matrix, leaving zeros, set d = c[k] and then c[k] = −1, and subtract c cᵀ / d. Several updates
// are kept pending and applied together, so that the triangle is read and written less often.
#include "linalg/lane_inverse.hpp"

#include <algorithm>

namespace skillinfer {
namespace {

constexpr std::size_t kPending = 4;  // two rows' factors then take half of AVX2's registers
constexpr std::size_t kPendingRow = kPending * LaneInverse::kLanes;

/// Updates Rows consecutive rows of the triangle, of which the first has `length` cells.
template <std::size_t Rows>
EIGEN_ALWAYS_INLINE void update_rows(double* cells, std::size_t length, const double* factors,
                                     const double* columns) {
  using namespace simd;
  static_assert(Rows == 1 || Rows == 2, "only the second row's extra cell is provided for");
  Doubles factor[Rows][kPending];
  for (std::size_t r = 0; r < Rows; ++r) {
    for (std::size_t u = 0; u < kPending; ++u)
      factor[r][u] = load(factors + r * kPendingRow + u * kDoubles);
  }
  const auto update = [&](std::size_t first_row, std::size_t j) {
    Doubles column[kPending];
    for (std::size_t u = 0; u < kPending; ++u)
      column[u] = load(columns + j * kPendingRow + u * kDoubles);
    for (std::size_t r = first_row; r < Rows; ++r) {
      double* cell = cells + (r * length + j) * kDoubles;
      Doubles sum = load(cell);
      for (std::size_t u = 0; u < kPending; ++u) sum = pmadd(factor[r][u], column[u], sum);
      store(cell, sum);
    }
  };
  SKILLINFER_SHORT_LOOP
  for (std::size_t j = 0; j < length; ++j) update(0, j);
  update(1, length);
}

/// Makes update number Update from the pivot's column, with the earlier updates applied to it.
/// They then no longer apply to the pivot's row and column.
template <std::size_t Update>
EIGEN_ALWAYS_INLINE void take_column(double* cells, std::size_t rows, std::size_t pivot,
                                     double* columns, double* factors) {
  using namespace simd;
  const Doubles zero = broadcast(0.0);
  double* own_column = columns + pivot * kPendingRow;
  double* own_factors = factors + pivot * kPendingRow;
  Doubles earlier[kPending];
  for (std::size_t u = 0; u < Update; ++u) earlier[u] = load(own_factors + u * kDoubles);
  const auto take = [&](double* cell, std::size_t i) {
    Doubles value = load(cell);
    store(cell, zero);
    for (std::size_t u = 0; u < Update; ++u)
      value = pmadd(earlier[u], load(columns + i * kPendingRow + u * kDoubles), value);
    return value;
  };
  double* cell = cells + pivot * (pivot + 1) / 2 * kDoubles;
  const Doubles scale = pdiv(broadcast(-1.0), take(cell + pivot * kDoubles, pivot));
  const auto keep = [&](std::size_t i, const Doubles& value) {
    store(columns + i * kPendingRow + Update * kDoubles, value);
    store(factors + i * kPendingRow + Update * kDoubles, pmul(value, scale));
  };
  SKILLINFER_SHORT_LOOP
  for (std::size_t i = 0; i < pivot; ++i, cell += kDoubles) keep(i, take(cell, i));
  SKILLINFER_SHORT_LOOP
  for (std::size_t i = pivot + 1; i < rows; ++i) keep(i, take(cell += i * kDoubles, i));
  keep(pivot, broadcast(-1.0));
  for (std::size_t u = 0; u < Update; ++u) {
    store(own_column + u * kDoubles, zero);
    store(own_factors + u * kDoubles, zero);
  }
}

}  // namespace

void LaneInverse::resize(std::size_t size) {
  size_ = size;
  if (columns_.size() < (size + 1) * kPendingRow) {
    cells_.resize((size + 1) * (size + 2) / 2 * kLanes);
    columns_.resize((size + 1) * kPendingRow);
    factors_.resize(columns_.size());
  }
  simd::store(row(size) + size * kLanes, simd::broadcast(0.0));
}

void LaneInverse::sweep() {
  static_assert(kPending == 4, "each pending update is taken by name");
  const std::size_t rows = size_ + 1;
  double* cells = cells_.data();
  double* columns = columns_.data();
  double* factors = factors_.data();
  for (std::size_t first = 0; first < size_; first += kPending) {
    const std::size_t count = std::min(kPending, size_ - first);
    if (count < kPending) {
      std::fill_n(columns, rows * kPendingRow, 0.0);
      std::fill_n(factors, rows * kPendingRow, 0.0);
    }
    take_column<0>(cells, rows, first, columns, factors);
    if (count > 1) take_column<1>(cells, rows, first + 1, columns, factors);
    if (count > 2) take_column<2>(cells, rows, first + 2, columns, factors);
    if (count > 3) take_column<3>(cells, rows, first + 3, columns, factors);
    if (rows % 2 == 1) update_rows<1>(cells, 1, factors, columns);
    for (std::size_t i = rows % 2; i < rows; i += 2) {
      update_rows<2>(cells + i * (i + 1) / 2 * kLanes, i + 1, factors + i * kPendingRow, columns);
    }
  }
}

}  // namespace skillinfer
