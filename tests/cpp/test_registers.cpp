// Each kernel that depends on the register's width, against plain loops, at sizes around its edges.
#include <algorithm>
#include <numeric>

#include "check.hpp"
#include "linalg/cholesky.hpp"
#include "linalg/dense.hpp"
#include "linalg/gram.hpp"
#include "linalg/lane_inverse.hpp"
#include "linalg/mirror.hpp"
#include "linalg/sandwich.hpp"
#include "neighbours/nearest.hpp"
#include "scores/normal.hpp"
#include "scores/ranks.hpp"
#include "support/cpu.hpp"
#include "support/row_split.hpp"

using namespace skillinfer;
using namespace test;

namespace {

Table transposed_product(ConstMatrix left, ConstMatrix right) {
  Table product(left.cols, right.cols);
  for (std::size_t k = 0; k < left.rows; ++k) {
    for (std::size_t i = 0; i < left.cols; ++i) {
      for (std::size_t j = 0; j < right.cols; ++j) product.view()(i, j) += left(k, i) * right(k, j);
    }
  }
  return product;
}

Table positive_definite(std::size_t size, std::size_t variant) {
  Table rows = random_table(size + 3 + variant, size);
  return transposed_product(rows.view(), rows.view());
}

bool matches(ConstMatrix found, ConstMatrix expected, bool lower_only = false) {
  for (std::size_t i = 0; i < expected.rows; ++i) {
    for (std::size_t j = 0; j < (lower_only ? i + 1 : expected.cols); ++j) {
      if (!near(found(i, j), expected(i, j))) return false;
    }
  }
  return true;
}

bool is_inverse(ConstMatrix inverse, ConstMatrix matrix) {
  Table product = transposed_product({inverse.data, matrix.rows, inverse.cols}, matrix);
  Table identity(matrix.rows, matrix.rows);
  for (std::size_t i = 0; i < matrix.rows; ++i) identity.view()(i, i) = 1.0;
  return matches(product.view(), identity.view());
}

void check_cpu() {
  constexpr CpuFeatures kSkylakeX{0x7ffefbff, 0xd39ffffb, 0xe7};
  static_assert(kSkylakeX.has_avx512() && !CpuFeatures{}.has_avx2_and_fma());
  constexpr CpuFeatures kUnsaved{kSkylakeX.basic, kSkylakeX.extended, 0x07};
  static_assert(kUnsaved.has_avx2_and_fma() && !kUnsaved.has_avx512());
  constexpr CpuFeatures kKnightsLanding{0x7ff8f3bf, 0x1c0d23ab, 0xe7};
  static_assert(kKnightsLanding.has_avx2_and_fma() && !kKnightsLanding.has_avx512());
#if defined(__AVX2__)
  CHECK(read_cpu_features().has_avx2_and_fma());
#endif
#if defined(__AVX512F__)
  CHECK(read_cpu_features().has_avx512() && simd::kFloats == 16 && simd::kDoubles == 8);
#endif
}

template <class Scalar>
void check_true_lanes(std::size_t lanes) {
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    std::vector<Scalar> values(lanes, 2);
    values[lane] = 0;
    const auto mask = simd::pcmp_le(simd::load(values.data()), simd::broadcast(Scalar{1}));
    CHECK(simd::true_lanes(mask) == 1U << lane);
  }
}

void check_products(std::size_t size) {
  Table left = random_table(131, size);
  Table right = random_table(131, size + 5);
  RowMatrix product;
  multiply_transposed(left.view(), right.view(), product);
  CHECK(matches(view_of(product), transposed_product(left.view(), right.view()).view()));
  Table gram = transposed_product(left.view(), left.view());
  multiply_transposed(left.view(), left.view(), product);
  CHECK(matches(view_of(product), gram.view()));
  const auto read = [&](std::size_t i, std::span<double> row) {
    std::copy_n(left.view().row(i).begin(), size, row.begin());
  };
  CHECK(matches({gram_matrix(131, size, read, {}).data(), size, size}, gram.view()));

  Table middle = positive_definite(size, 0);
  Table half = transposed_product(middle.view(), gram.view());
  Sandwich sandwich;
  sandwich.assign(gram.view(), middle.view(), {});
  CHECK(matches(sandwich.lower(), transposed_product(gram.view(), half.view()).view(), true));
}

void check_mirror(std::size_t size) {
  Table cells = random_table(size, size);
  Eigen::MatrixXd square = as_eigen(cells.view());
  const Eigen::MatrixXd expected = square.selfadjointView<Eigen::Upper>();
  mirror_upper(square);
  CHECK(square == expected);
}

void check_cholesky(std::size_t size) {
  Table matrix = positive_definite(size, 0);
  std::vector<std::int32_t> all(size);
  std::iota(all.begin(), all.end(), 0);
  Cholesky cholesky;
  cholesky.factor(matrix.view(), all, {}, {});
  CHECK(is_inverse(cholesky.invert({}), matrix.view()));
  std::vector<double> column(cholesky.padded_size());
  std::copy_n(matrix.view().row(size / 2).begin(), size, column.begin());
  cholesky.solve(column.data());
  cholesky.solve_transposed(column.data());
  for (std::size_t i = 0; i < size; ++i) CHECK(near(column[i], i == size / 2 ? 1.0 : 0.0));
}

// Each lane's border is one of its matrix's rows, so that it solves to a unit vector.
void check_lane_inverse(LaneInverse& lanes, std::size_t size) {
  constexpr std::size_t kLanes = LaneInverse::kLanes;
  lanes.resize(size);
  for (std::size_t l = 0; l < kLanes; ++l) {
    Table matrix = positive_definite(size, l);
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j <= i; ++j) lanes.row(i)[j * kLanes + l] = matrix.view()(i, j);
      lanes.row(size)[i * kLanes + l] = matrix.view()(l % size, i);
    }
  }
  lanes.sweep();
  for (std::size_t l = 0; l < kLanes; ++l) {
    Table inverse(size, size);
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j <= i; ++j)
        inverse.view()(i, j) = inverse.view()(j, i) = -lanes.row(i)[j * kLanes + l];
      CHECK(near(lanes.row(size)[i * kLanes + l], i == l % size ? 1.0 : 0.0));
    }
    CHECK(is_inverse(inverse.view(), positive_definite(size, l).view()));
  }
}

void check_normal_tail() {
  std::vector<double> z(round_up(300, simd::kDoubles));
  for (std::size_t i = 0; i < z.size(); ++i) z[i] = 0.1 * static_cast<double>(i);
  std::vector<double> tail(z.size());
  for (std::size_t i = 0; i < z.size(); i += simd::kDoubles)
    simd::store(&tail[i], normal_tail(simd::load(&z[i])).tail);
  for (std::size_t i = 0; i < z.size(); ++i)
    CHECK(near(2.0 * tail[i] / std::erfc(z[i] / std::sqrt(2.0)), 1.0, 1e-12));
}

void check_ranks(Ranks& ranks, std::size_t size) {
  std::vector<double> values = random_table(1, size).cells;
  for (std::size_t i = 1; i < size; i += 3) values[i] = values[i / 2] + (i % 2 == 0 ? 1e-12 : 0.0);
  ranks.assign(values, std::ranges::min(values), std::ranges::max(values));
  for (std::size_t i = 0; i < size; ++i) {
    CHECK(ranks.below()[i] ==
          std::ranges::count_if(values, [&](double v) { return v < values[i]; }));
    CHECK(ranks.up_to()[i] ==
          std::ranges::count_if(values, [&](double v) { return v <= values[i]; }));
  }
}

void check_row_split(RowSplit& split, std::size_t size) {
  for (const double holes : {0.0, 0.2, 0.5, 0.8, 1.0}) {
    const std::vector<double> row = random_table(1, size, holes).cells;
    std::vector<std::int32_t> order(size);
    std::iota(order.begin(), order.end(), 0);
    const auto hidden = std::stable_partition(
        order.begin(), order.end(), [&](std::int32_t j) { return !std::isnan(row.begin()[j]); });
    split.assign(row);
    CHECK(std::ranges::equal(split.all(), order));
    CHECK(std::ssize(split.hidden()) == order.end() - hidden);
  }
}

enum class Cells : std::uint8_t { kPlain, kTied, kBadlyScaled };

/// Badly scaled, the first column is tied and so large that single precision loses the others.
void reshape(Table& table, Cells kind) {
  for (std::size_t i = 0; i < table.cells.size(); ++i) {
    double& cell = table.cells[i];
    if (kind == Cells::kTied) cell = std::round(cell / 2.0);
    if (kind == Cells::kBadlyScaled)
      cell = i % table.cols == 0 ? 1e9 * std::round(cell) : 1e6 + cell;
  }
}

// One query lies too far out for single precision, and one is empty.
void check_search(std::size_t rows, std::size_t cols, std::size_t k, Cells kind) {
  Table table = random_table(rows, cols);
  Table queries = random_table(6, cols, 0.4);
  for (std::size_t q = 0; q < 5; ++q) queries.view()(q, 0) = q == 4 ? 1e60 : 3.0;
  reshape(table, kind);
  reshape(queries, kind);
  std::size_t answered = 0;
  std::ranges::fill(queries.view().row(5), kHole);
  std::ranges::copy(table.view().row(rows - 1), queries.view().row(3).begin());
  const auto compare = [&](std::size_t query, std::span<const Neighbour> found) {
    ++answered;
    std::vector<Neighbour> all(rows);
    for (std::size_t i = 0; i < rows; ++i) {
      all[i].row = i;
      for (std::size_t j = 0; j < cols; ++j) {
        const double gap = table.view()(i, j) - queries.view()(query, j);
        all[i].squared_distance += std::isnan(gap) ? 0.0 : gap * gap;
      }
    }
    std::sort(all.begin(), all.end());
    CHECK(found.size() == (query == 5 ? 0 : std::min(k, rows)));
    for (std::size_t place = 0; place < found.size(); ++place)
      CHECK(found[place].row == all[place].row);
  };
  find_nearest({table.view(), summarize_columns(table.view(), {}), std::vector(cols, 1.0)},
               queries.view(), k, compare, {});
  CHECK(answered == queries.rows);
}

}  // namespace

int main() {
  check_cpu();
  check_true_lanes<float>(simd::kFloats);
  check_true_lanes<double>(simd::kDoubles);
  LaneInverse lanes;
  RowSplit split;
  for (const std::size_t size : {13U, 1U, 2U, 3U, 4U, 7U, 12U, 16U, 17U, 24U, 33U}) {
    check_products(size);
    check_mirror(size);
    check_cholesky(size);
    check_row_split(split, size);
    check_lane_inverse(lanes, size);
  }
  check_normal_tail();
  Ranks ranks;
  for (const std::size_t size : {97U, 1U, 2U, 47U, 48U, 96U, 200U}) check_ranks(ranks, size);
  for (const Cells kind : {Cells::kPlain, Cells::kTied, Cells::kBadlyScaled}) {
    for (const std::size_t rows : {7U, 96U, 961U, 4301U}) check_search(rows, 5, 10, kind);
    check_search(1100, 70, 3, kind);
    check_search(1300, 17, 1000, kind);
  }
}
