// Rows grouped by which of their cells are observed, so that each group needs one factorisation.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "skillinfer/execution.hpp"
#include "skillinfer/view.hpp"

namespace skillinfer {

class Patterns {
 public:
  /// Patterns are numbered in order of first appearance.
  Patterns(ConstMatrix rows, const Execution& execution);

  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }
  [[nodiscard]] std::span<const std::int64_t> of_rows() const { return pattern_; }
  [[nodiscard]] std::span<const std::size_t> rows(std::size_t pattern) const {
    return std::span(rows_).subspan(starts_[pattern], starts_[pattern + 1] - starts_[pattern]);
  }

 private:
  std::vector<std::int64_t> pattern_;
  std::vector<std::size_t> starts_;
  std::vector<std::size_t> rows_;
};

}  // namespace skillinfer
