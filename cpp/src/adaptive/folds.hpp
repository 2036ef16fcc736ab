// The inner folds. They keep groups together; without groups, they keep near twins together, since
// a trial that finds its own twin says nothing of a new entity.
#pragma once

#include "adaptive/scale.hpp"

namespace skillinfer::adaptive {

inline constexpr std::size_t kFolds = 5;

/// The first part of the key of each kind of draw in the inner validation.
enum Stream : std::uint8_t { kFoldStream, kRowStream, kCellStream, kPoolStream };

struct Folds {
  std::vector<std::size_t> of_row;
  std::vector<std::size_t>
      splitting_twins;        ///< the same before twins were moved; empty with groups
  std::vector<Index> tested;  ///< the rows that trials may be drawn from
  double distinct_share;      ///< of those, if each set of twins counts once
};

/// `filled` holds the scaled rows without holes. About `wanted` of the `usable` rows are tested.
Folds make_folds(const Scale& scale, const RowMatrix& filled, std::vector<Index> usable,
                 double wanted, std::span<const std::int64_t> groups, std::uint64_t seed,
                 const Execution& execution);

}  // namespace skillinfer::adaptive
