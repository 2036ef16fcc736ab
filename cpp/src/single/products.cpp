#include "single/products.hpp"

#include "single/patch.hpp"

namespace skillinfer::single {
namespace {

/// Enough independent sums to hide a multiply-add's latency.
constexpr std::size_t kSumsAtOnce = 8;

/// The left factor's cell (i, d) is left[i × across + d × down].
EIGEN_ALWAYS_INLINE void fill_product(const float* left, std::size_t across, std::size_t down,
                                      const Block& right, bool is_symmetric, Block& product) {
  for_strips<kPatchWidth>(0, right.stride(), [&]<std::size_t N>(std::size_t col) {
    const std::size_t rows = std::min(product.rows(), is_symmetric ? col + N * kLanes : SIZE_MAX);
    for (std::size_t i = 0; i < rows; i += kBand) {
      const Patch<N> patch(left + i * across, across, down, right.row(0) + col, right.stride(),
                           right.rows());
      patch.store(product.row(i) + col, product.stride());
    }
  });
}

/// Stands in for a list of all rows.
struct EveryRow {
  std::size_t count;

  [[nodiscard]] std::size_t size() const { return count; }
  std::size_t operator[](std::size_t i) const { return i; }
};

template <class Rows, class Term>
EIGEN_ALWAYS_INLINE void combine(const Block& block, Rows rows, const float* weights, float* sum,
                                 Term term) {
  for_strips<kSumsAtOnce>(0, block.stride(), [&]<std::size_t N>(std::size_t col) {
    Pack sums[N];
    for (Pack& each : sums) each = Pack::all(0.0F);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const float* row = block.row(static_cast<std::size_t>(rows[i])) + col;
      const Pack weight = Pack::all(weights[i]);
      for (std::size_t c = 0; c < N; ++c)
        sums[c] = madd(weight, term(Pack::at(row + c * kLanes), col + c * kLanes), sums[c]);
    }
    for (std::size_t c = 0; c < N; ++c) sums[c].store(sum + col + c * kLanes);
  });
}

}  // namespace

void multiply(const Block& left, const Block& right, Block& product) {
  product.reshape(left.rows(), right.cols());
  fill_product(left.row(0), left.stride(), 1, right, false, product);
}

void multiply_symmetric(const Block& left, const Block& right, Block& product) {
  product.reshape(left.cols(), right.cols());
  fill_product(left.row(0), 1, left.stride(), right, true, product);
}

void combine_rows(const Block& block, Indices rows, const float* weights, float* sum) {
  combine(block, rows, weights, sum, [](Pack cells, std::size_t) { return cells; });
}

void combine_squares(const Block& block, Indices rows, const float* weights, const float* centre,
                     float* sum) {
  combine(block, rows, weights, sum, [centre](Pack cells, std::size_t col) {
    const Pack gap = cells - Pack::at(centre + col);
    return gap * gap;
  });
}

void combine_rows(const Block& block, const float* weights, float* sum) {
  combine(block, EveryRow{block.rows()}, weights, sum,
          [](Pack cells, std::size_t) { return cells; });
}

void combine_squares(const Block& block, const float* weights, float* sum) {
  combine(block, EveryRow{block.rows()}, weights, sum,
          [](Pack cells, std::size_t) { return cells * cells; });
}

}  // namespace skillinfer::single
