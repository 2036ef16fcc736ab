#include "support/patterns.hpp"

#include <cmath>
#include <numeric>
#include <string_view>
#include <unordered_map>

#include "support/parallel.hpp"

namespace skillinfer {

Patterns::Patterns(ConstMatrix rows, const Execution& execution)
    : pattern_(rows.rows), starts_(1, 0), rows_(rows.rows) {
  const std::size_t words = (rows.cols + 63) / 64;
  std::vector<std::uint64_t> masks(rows.rows * words);
  for_blocks(rows.rows, block_size(rows.cols), execution, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      for (std::size_t word = 0; word < words; ++word) {
        const double* cells = &rows(i, word * 64);
        const std::uint64_t count = std::min<std::size_t>(64, rows.cols - word * 64);
        std::uint64_t bits = 0;
        for (std::uint64_t bit = 0; bit < count; ++bit) {
          bits |= static_cast<std::uint64_t>(std::isnan(cells[bit])) << bit;
        }
        masks[i * words + word] = bits;
      }
    }
  });

  const auto mask_of = [&](std::size_t row) {
    return std::string_view(reinterpret_cast<const char*>(masks.data() + row * words), words * 8);
  };
  std::unordered_map<std::string_view, std::int64_t> numbers;
  for (std::size_t i = 0; i < rows.rows; ++i) {
    if (i > 0 && mask_of(i) == mask_of(i - 1)) {
      pattern_[i] = pattern_[i - 1];
    } else {
      const auto [entry, is_new] = numbers.try_emplace(mask_of(i), std::ssize(numbers));
      if (is_new) starts_.push_back(0);
      pattern_[i] = entry->second;
    }
    ++starts_[static_cast<std::size_t>(pattern_[i]) + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<std::size_t> next = starts_;
  for (std::size_t i = 0; i < rows.rows; ++i) {
    rows_[next[static_cast<std::size_t>(pattern_[i])]++] = i;
  }
}

}  // namespace skillinfer
