#include "adaptive/predictors/logit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace skillinfer::adaptive {
namespace {

constexpr double kLogitPadding = 0.01;  // keeps a value on its bound finite

}  // namespace

Logit::Logit(RowArray lower, RowArray upper, std::vector<bool> is_warped)
    : lower_(std::move(lower)),
      upper_(std::move(upper)),
      warped_(std::move(is_warped)),
      any_warped_(std::find(warped_.begin(), warped_.end(), true) != warped_.end()) {}

double Logit::share_of_bounds(Index j, double value) const {
  return std::clamp((value - lower_[j]) / (upper_[j] - lower_[j]), 0.0, 1.0);
}

double Logit::warp(Index j, double value) const {
  if (!is_warped(j)) return value;
  const double u = share_of_bounds(j, value);
  return std::log((u + kLogitPadding) / (1.0 + kLogitPadding - u));
}

double Logit::warp_slope(Index j, double value) const {
  if (!is_warped(j)) return 1.0;
  const double u = share_of_bounds(j, value);
  return (1.0 / (u + kLogitPadding) + 1.0 / (1.0 + kLogitPadding - u)) / (upper_[j] - lower_[j]);
}

void Logit::unwarp(RowArray& mean, RowArray& variance) const {
  for (Index j = 0; j < mean.size(); ++j) {
    if (!is_warped(j)) continue;
    const double width = upper_[j] - lower_[j];
    const double u = 1.0 / (1.0 + std::exp(-mean[j]));
    mean[j] = lower_[j] + width * (u * (1.0 + 2.0 * kLogitPadding) - kLogitPadding);
    variance[j] *= std::pow(width * u * (1.0 - u), 2);
  }
}

}  // namespace skillinfer::adaptive
