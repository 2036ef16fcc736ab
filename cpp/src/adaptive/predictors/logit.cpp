#include "adaptive/predictors/logit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "single/block.hpp"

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

RowMatrix Logit::warp(const RowMatrix& rows) const {
  using single::Pack;
  const Index size = rows.cols();
  const RowArray inverse_widths = (upper_ - lower_).inverse();
  std::vector<Index> plain;
  for (Index j = 0; j < size; ++j) {
    if (!is_warped(j)) plain.push_back(j);
  }
  RowMatrix result(rows.rows(), size);
  single::Vector buffer;
  float* logits = buffer.resize(view_of(rows).cols);
  for (Index i = 0; i < rows.rows(); ++i) {
    const double* row = &rows(i, 0);
    for (Index j = 0; j < size; ++j)
      logits[j] = static_cast<float>((row[j] - lower_[j]) * inverse_widths[j]);
    for (std::size_t j = 0; j < buffer.stride(); j += single::kLanes) {
      const Pack u = min(max(Pack::at(logits + j), Pack::all(0.0F)), Pack::all(1.0F));
      const Pack padding = Pack::all(static_cast<float>(kLogitPadding));
      log((u + padding) / (Pack::all(1.0F) - u + padding)).store(logits + j);
    }
    double* out = &result(i, 0);
    for (Index j = 0; j < size; ++j) {
      const double logit = logits[j];
      out[j] = std::isnan(row[j]) ? row[j] : logit;
    }
    for (const Index j : plain) out[j] = row[j];
  }
  return result;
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
    const double u = 1.0 / (1.0 + std::exp(static_cast<float>(std::clamp(-mean[j], -40.0, 40.0))));
    mean[j] = lower_[j] + width * (u * (1.0 + 2.0 * kLogitPadding) - kLogitPadding);
    variance[j] *= std::pow(width * u * (1.0 - u), 2);
  }
}

}  // namespace skillinfer::adaptive
