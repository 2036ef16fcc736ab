#include "adaptive/tiles.hpp"

#include "single/products.hpp"
#include "support/parallel.hpp"

namespace skillinfer::adaptive {
namespace {

template <class Cell>
Block transposed(const Cell* rows, std::size_t stride, std::size_t count, std::size_t features) {
  Block block(features, kTileRows);
  for (std::size_t j = 0; j < features; ++j) {
    float* lanes = block.row(j);
    for (std::size_t r = 0; r < count; ++r) lanes[r] = static_cast<float>(rows[r * stride + j]);
  }
  return block;
}

}  // namespace

std::vector<RowTile> as_tiles(const CentredTable& table, const RowMatrix& variances,
                              const Execution& execution) {
  const Block& rows = table.rows;
  const std::size_t size = rows.cols();
  std::vector<RowTile> tiles((rows.rows() + kTileRows - 1) / kTileRows);
  const auto fill = [&](std::size_t begin, std::size_t end) {
    for (std::size_t t = begin; t < end; ++t) {
      RowTile& tile = tiles[t];
      tile.first = t * kTileRows;
      tile.count = std::min(kTileRows, rows.rows() - tile.first);
      tile.cells = transposed(rows.row(tile.first), rows.stride(), tile.count, size);
      if (variances.size() > 0)
        tile.variances = transposed(variances.data() + tile.first * size, size, tile.count, size);
      if (table.covariance.rows() == 0) continue;
      multiply(table.covariance, tile.cells, tile.products);
      for (std::size_t r = 0; r < tile.count; ++r) {
        const float* row = rows.row(tile.first + r);
        tile.squared_lengths[r] = single::dot(row, row, rows.stride());
      }
    }
  };
  for_blocks(tiles.size(), block_size(size * (table.covariance.rows() / 8 + 4) * kTileRows / 8),
             execution, fill);
  return tiles;
}

}  // namespace skillinfer::adaptive
