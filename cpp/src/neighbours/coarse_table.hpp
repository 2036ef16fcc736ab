// A table in single precision, laid out so that one query meets many rows at a time.
#pragma once

#include <memory>

#include "neighbours/nearest.hpp"
#include "support/simd.hpp"

namespace skillinfer {

/// The table centred, weighted and scaled into [−1, 1], as [tile][feature][row in tile].
class CoarseTable {
 public:
  /// At most 48 rows, so that a tile of a hundred features stays in the L1 cache.
  static constexpr std::size_t kRegisters = simd::kFloats <= 8 ? 6 : 48 / simd::kFloats;
  static constexpr std::size_t kTileRows = kRegisters * simd::kFloats;

  CoarseTable(const SearchTable& table, const Execution& execution);

  [[nodiscard]] std::size_t tiles() const { return tiles_; }
  /// Floats from one tile to the next.
  [[nodiscard]] std::size_t stride() const { return centre_.size() * kTileRows; }
  /// The last tile is padded with rows whose squared distances overflow.
  [[nodiscard]] const float* tile(std::size_t index) const {
    return cells_.get() + index * stride();
  }
  /// The weighted distance that a coarse distance of 1 stands for.
  [[nodiscard]] double unit() const { return unit_; }
  [[nodiscard]] bool counts(std::size_t column) const { return factor_[column] > 0.0; }
  [[nodiscard]] float coarse(std::size_t column, double value) const {
    return static_cast<float>((value - centre_[column]) * factor_[column]);
  }

 private:
  struct Release {
    void operator()(float* cells) const { LineAllocator<float>().deallocate(cells, 0); }
  };

  void fill(ConstMatrix rows, std::size_t first_row, std::span<float> scratch);

  std::size_t tiles_;
  double unit_ = 0.0;
  std::vector<double> centre_;
  std::vector<double> factor_;
  std::unique_ptr<float, Release> cells_;
};

}  // namespace skillinfer
