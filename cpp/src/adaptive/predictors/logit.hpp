// The padded logit scale on which a continuous feature with two bounds votes. With u the value's
// share of the way from the lower bound to the upper, kept within 0 to 1,
//
//   warp = log((u + 0.01) / (1.01 − u))
//
// Every other feature is left as it is.
#pragma once

#include <vector>

#include "linalg/dense.hpp"

namespace skillinfer::adaptive {

class Logit {
 public:
  Logit() = default;
  /// Each argument has an entry for each feature. The bounds of a warped one are finite.
  Logit(RowArray lower, RowArray upper, std::vector<bool> is_warped);

  [[nodiscard]] bool is_warped(Index j) const { return warped_[static_cast<std::size_t>(j)]; }
  [[nodiscard]] bool any_warped() const { return any_warped_; }
  [[nodiscard]] double warp(Index j, double value) const;
  /// The same for each cell of a table, to single precision. A hole stays one.
  [[nodiscard]] RowMatrix warp(const RowMatrix& rows) const;
  /// The derivative of warp.
  [[nodiscard]] double warp_slope(Index j, double value) const;
  /// Undoes the warp on a prediction, and to first order, without the padding, on its variance.
  void unwarp(RowArray& mean, RowArray& variance) const;

 private:
  [[nodiscard]] double share_of_bounds(Index j, double value) const;

  RowArray lower_;
  RowArray upper_;
  std::vector<bool> warped_;
  bool any_warped_ = false;
};

}  // namespace skillinfer::adaptive
