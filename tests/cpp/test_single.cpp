// The single-precision kernels against plain loops in double precision, at every size around a
// register's edge.
#include "check.hpp"
#include "single/factor.hpp"
#include "single/products.hpp"
#include "single/take.hpp"

using namespace skillinfer;
using namespace skillinfer::single;

namespace {

Block random_block(std::size_t rows, std::size_t cols) {
  test::Table table = test::random_table(rows, cols);
  Block block(rows, cols);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < cols; ++j) block(i, j) = static_cast<float>(table.view()(i, j) - 5);
  }
  return block;
}

/// Whether `actual` is the sum of term(d) over d < depth, but for its terms' rounding.
template <class Term>
bool is_sum(double actual, std::size_t depth, Term term) {
  double sum = 0.0;
  double size = 0.0;
  for (std::size_t d = 0; d < depth; ++d) {
    sum += term(d);
    size += std::abs(term(d));
  }
  return std::abs(actual - sum) <= 3e-6 * size;
}

/// `product` comes from an earlier call of another size, so that what it left behind would show.
void check_products(std::size_t rows, std::size_t depth, std::size_t cols, Block& product) {
  const Block left = random_block(rows, depth);
  const Block right = random_block(depth, cols);
  multiply(left, right, product);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < cols; ++j)
      CHECK(is_sum(product(i, j), depth, [&](auto d) { return left(i, d) * right(d, j); }));
  }
  multiply_symmetric(right, right, product);
  for (std::size_t i = 0; i < cols; ++i) {
    for (std::size_t j = i; j < cols; ++j)
      CHECK(is_sum(product(i, j), depth, [&](auto d) { return right(d, i) * right(d, j); }));
  }
}

/// A `step` of 1 gives neighbouring columns; a larger one wraps round, out of order.
void check_taking(std::size_t count, std::size_t step, Block& taken) {
  const Block source = random_block(9, 4 * kPadding + 27);
  const std::vector<std::int32_t> all_rows{7, 2, 2, 8, 0, 5};
  const Indices rows = Indices(all_rows).first(count % 7);
  std::vector<std::int32_t> columns(count);
  for (std::size_t k = 0; k < count; ++k)
    columns[k] = static_cast<std::int32_t>((3 + k * step) % source.cols());
  take_cells(source, rows, columns, taken);
  CHECK(taken.rows() == rows.size() && taken.cols() == count);
  for (std::size_t i = 0; i < round_up(rows.size(), kBand); ++i) {
    for (std::size_t k = 0; k < taken.stride(); ++k) {
      const bool is_real = i < rows.size() && k < count;
      CHECK(taken(i, k) ==
            (is_real ? source.row(static_cast<std::size_t>(rows[i]))[columns[k]] : 0.0F));
    }
  }
}

void check_combinations(std::size_t cols) {
  const Block block = random_block(9, cols);
  const std::vector<std::int32_t> rows{7, 2, 2, 8, 0};
  const auto listed = [&](std::size_t i) { return block.row(static_cast<std::size_t>(rows[i])); };
  const Block weights = random_block(1, 9);
  const float* w = weights.row(0);
  const float* centre = block.row(4);
  Block sums(4, cols);
  combine_rows(block, rows, w, sums.row(0));
  combine_squares(block, rows, w, centre, sums.row(1));
  combine_rows(block, w, sums.row(2));
  combine_squares(block, w, sums.row(3));
  for (std::size_t j = 0; j < cols; ++j) {
    CHECK(is_sum(sums(0, j), 5, [&](auto i) { return w[i] * listed(i)[j]; }));
    CHECK(is_sum(sums(1, j), 5,
                 [&](auto i) { return w[i] * std::pow(listed(i)[j] - centre[j], 2); }));
    CHECK(is_sum(sums(2, j), 9, [&](auto i) { return w[i] * block(i, j); }));
    CHECK(is_sum(sums(3, j), 9, [&](auto i) { return w[i] * block(i, j) * block(i, j); }));
  }
  CHECK(is_sum(dot(block.row(0), centre, block.stride()), cols,
               [&](auto j) { return block(0, j) * centre[j]; }));
}

Block scatter_of(const Block& rows) {
  Block scatter;
  multiply_symmetric(rows, rows, scatter);
  for (std::size_t i = 0; i < scatter.rows(); ++i) {
    for (std::size_t j = 0; j < i; ++j) scatter(i, j) = scatter(j, i);
  }
  return scatter;
}

std::vector<std::int32_t> every_other(std::size_t count) {
  std::vector<std::int32_t> indices(count);
  for (std::size_t i = 0; i < count; ++i) indices[i] = static_cast<std::int32_t>(2 * i);
  return indices;
}

// A solution is checked by multiplying it out.
void check_solves(std::size_t size, std::size_t cols, Factor& factor) {
  const Block matrix = scatter_of(random_block(4 * size + 5, 2 * size));
  factor.take_system(matrix, every_other(size));
  factor.factorise({});
  const Block right = random_block(size, cols);
  Block solved = right;
  factor.solve_lower(solved, {});
  factor.solve_upper(solved, {});
  Vector vector;
  vector.resize(size);
  for (std::size_t i = 0; i < size; ++i) vector[i] = right(i, 0);
  factor.solve_lower(vector.data());
  factor.solve_upper(vector.data());
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < cols; ++j)
      CHECK(is_sum(right(i, j), size, [&](auto d) { return matrix(2 * i, 2 * d) * solved(d, j); }));
    CHECK(is_sum(right(i, 0), size, [&](auto d) { return matrix(2 * i, 2 * d) * vector[d]; }));
  }
}

// Variable 1 repeats variable 0, and variable 2 is empty. A consistent system is still solved.
void check_singular_system(Factor& factor) {
  Block rows = random_block(30, 12);
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    rows(i, 2) = rows(i, 0);
    rows(i, 4) = 0.0F;
  }
  const Block matrix = scatter_of(rows);
  factor.take_system(matrix, every_other(6));
  factor.factorise({});
  Vector vector;
  vector.resize(6);
  for (std::size_t k = 0; k < 6; ++k) vector[k] = matrix(1, 2 * k);
  factor.solve_lower(vector.data());
  factor.solve_upper(vector.data());
  CHECK(vector[2] == 0.0F && vector.array().abs().maxCoeff() < 10.0F);
  for (std::size_t i = 0; i < 6; ++i)
    CHECK(is_sum(matrix(1, 2 * i), 6, [&](auto d) { return matrix(2 * i, 2 * d) * vector[d]; }));
}

}  // namespace

int main() {
  Block product;
  Factor factor;
  for (std::size_t size = 3 * kPadding + 21; size > 0; --size) {
    check_products(1 + size % 7, 1 + size % 11, size, product);
    check_products(size, size, 5, product);
    for (const std::size_t step : {1U, 3U, 17U}) check_taking(size, step, product);
    check_combinations(size);
    check_combinations(3 * size);
    check_solves(size, 1 + (size * 7) % 80, factor);
  }
  check_singular_system(factor);
}
