// What a query of a wide table works in.
#pragma once

#include "adaptive/predictors/dual_ridge.hpp"

namespace skillinfer::adaptive {

/// Each part grows as it is used. After `reserve`, no query of that table makes it grow.
struct WideScratch {
  void reserve(const ImputedTable& table, const Factors& factors) {
    posterior.reserve(factors);
    ridge.reserve(table, factors);
    spreads.reserve(factors);
  }

  FactorPosterior posterior;
  DualRidge ridge;
  LocalSpreads spreads;
};

}  // namespace skillinfer::adaptive
