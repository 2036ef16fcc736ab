// The centred rows, laid out so that one register holds one feature of several rows.
#pragma once

#include <array>
#include <vector>

#include "adaptive/predictors/centred.hpp"

namespace skillinfer::adaptive {

inline constexpr std::size_t kTileRegisters = 6;
inline constexpr std::size_t kTileRows = kTileRegisters * single::kLanes;

/// kTileRows rows of the table. Each block has a row for each feature, and is 0 past the count.
struct RowTile {
  std::size_t first = 0;
  std::size_t count = 0;
  Block cells;      ///< (X − μ)ᵀ
  Block products;   ///< Σ (X − μ)ᵀ; empty for a wide table
  Block variances;  ///< of the filled cells; empty without holes
  std::array<float, kTileRows> squared_lengths{};
};

/// `variances` is n × p, or empty.
std::vector<RowTile> as_tiles(const CentredTable& table, const RowMatrix& variances,
                              const Execution& execution);

}  // namespace skillinfer::adaptive
