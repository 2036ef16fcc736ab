#include "linalg/gram.hpp"

#include <algorithm>
#include <bit>

#include "linalg/tile.hpp"
#include "support/parallel.hpp"

namespace skillinfer {
namespace {

constexpr std::size_t kDepth = 64;  // rows at a time: two panels of them stay in the L1 cache

}  // namespace

GramSum::GramSum(std::size_t cols)
    : cols_(cols), width_(round_up(cols, kPanel)), row_(width_, 0.0) {}

void GramSum::add(const Execution& execution) {
  panels_.resize(width_ * kDepth);
  for (std::size_t col = 0; col < width_; col += kPanel) {
    for (std::size_t c = 0; c < kPanel; c += simd::kDoubles) {
      simd::store(&panels_[col * kDepth + pending_ * kPanel + c], simd::load(&row_[col + c]));
    }
  }
  if (++pending_ == kDepth) flush(execution);
}

// Only the upper triangle is summed, and it is stored as panels too.
void GramSum::flush(const Execution& execution) {
  if (pending_ == 0) return;
  sum_.resize(width_ * (width_ + kPanel) / 2, 0.0);
  double* target = sum_.data();
  for (std::size_t col = 0; col < width_; col += kPanel) {
    if (col % (32 * kPanel) == 0) poll(execution);
    for (std::size_t row = 0; row < col + kPanel; row += kBlock, target += kBlock * kPanel) {
      const double* left = &panels_[(row - row % kPanel) * kDepth + row % kPanel];
      for (std::size_t part = 0; part < kPanel; part += Tile::kWidth) {
        Tile tile{};
        tile.load(target + part);
        tile.add_products<kPanel>(left, &panels_[col * kDepth + part], pending_);
        tile.store(target + part);
      }
    }
  }
  pending_ = 0;
}

void GramSum::move_into(std::span<double> square, const Execution& execution) {
  flush(execution);
  if (sum_.empty()) return;
  for (std::size_t col = 0; col < cols_; col += kPanel) {
    const double* panel = &sum_[col * (col + kPanel) / 2];
    const std::size_t end = std::min(cols_, col + kPanel);
    for (std::size_t i = 0; i < end; ++i) {
      for (std::size_t j = std::max(i, col); j < end; ++j) {
        square[j * cols_ + i] = square[i * cols_ + j] += panel[i * kPanel + j - col];
      }
    }
  }
  sum_.clear();
}

std::size_t count_parts(std::size_t rows, std::size_t cols, std::size_t operations) {
  const std::size_t worth_a_thread = operations / 20'000'000;
  const std::size_t fit_in_memory = 16'000'000 / (cols * cols + 1);
  const std::size_t outweigh_their_sum = rows / 256;
  return std::bit_floor(std::clamp<std::size_t>(
      std::min({worth_a_thread, fit_in_memory, outweigh_their_sum}), 1, 32));
}

std::vector<double> gram_matrix(std::size_t rows, std::size_t cols, const RowSource& source,
                                const Execution& execution) {
  std::vector<GramSum> sums(count_parts(rows, cols, rows * cols * cols / 2), GramSum(cols));
  run_tasks(sums.size(), execution, [&]() -> Task {
    return [&](std::size_t part, const Execution& inner) {
      for (std::size_t i = rows * part / sums.size(); i < rows * (part + 1) / sums.size(); ++i) {
        source(i, sums[part].row());
        sums[part].add(inner);
      }
      sums[part].flush(inner);
    };
  });
  std::vector<double> gram(cols * cols, 0.0);
  for (GramSum& sum : sums) sum.move_into(gram, execution);
  return gram;
}

}  // namespace skillinfer
