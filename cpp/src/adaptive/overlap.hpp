// How many rows of a table with holes have each feature, and each pair of features.
#pragma once

#include <vector>

#include "adaptive/predictors/centred.hpp"

namespace skillinfer::adaptive {

class Overlap {
 public:
  Overlap() = default;
  /// `rows` is NaN in its holes. A wide table's pairs are not counted.
  explicit Overlap(const RowMatrix& rows, bool is_wide = false);

  [[nodiscard]] double count(Index j) const { return is_complete() ? n_rows_ : counts_[j]; }
  /// 1 / √count, less what that is for a feature without holes.
  [[nodiscard]] double scarcity(Index j) const;
  /// Features share a block if a chain of rows links them. It is named by its first feature.
  [[nodiscard]] Index block(Index j) const { return is_complete() ? 0 : blocks_.begin()[j]; }

  /// Lets an inner fold's pairs count as those of a table of this many rows would. Otherwise the
  /// trials would all lack more support than the final fit, whose widths would then shrink.
  void stand_for(Index n_rows) { pair_weight_ = static_cast<double>(n_rows) / n_rows_; }

  /// Sets the covariances between blocks to 0, since no row says anything of them.
  void separate_blocks(Matrix covariance) const;

  /// For each feature j, the share of its regression that rests on pairs seldom seen together:
  /// the mean of 1 / (1 + (n[k, j] / 6)³) over the observed k, weighted by |G[k, j]| √Σ[k, k].
  /// n counts the rows that have both. All 0 without holes. Not for a wide table.
  void unsupported_shares(const CentredTable& table, Indices observed, const Block& slopes,
                          Scratch& scratch, RowArray& shares) const;

 private:
  [[nodiscard]] bool is_complete() const { return blocks_.empty(); }

  double n_rows_ = 0.0;
  double pair_weight_ = 1.0;
  RowArray counts_;  // empty without holes, as are the pairs and the blocks
  Block pairs_;
  std::vector<Index> blocks_;
};

}  // namespace skillinfer::adaptive
