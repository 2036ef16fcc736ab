// How far a row's observed cells lie from a Gaussian's mean: in all, and along given directions.
#pragma once

#include <cstddef>
#include <span>

#include "skillinfer/execution.hpp"
#include "skillinfer/gaussian.hpp"

namespace skillinfer {

/// A row with more observed cells is judged on this many, evenly spaced, which bounds the cost.
inline constexpr std::size_t kMostWhitened = 64;

/// With L Lᵀ = Σ[O, O] + diag(noise[O]²), u = L⁻¹ deviation[O] is standard normal for a row of the
/// Gaussian. With b = L⁻¹ (Σ w)[O], the posterior mean of w · deviation is u · b.
///
/// prior       of K features; only its covariance is read, in either form
/// deviations  N × K, from the mean; NaN where unobserved
/// noise       K standard deviations
/// loadings    D × K with D ≥ 1, a row Σ w for each direction w
/// result      N × (D + 2): each u · b; the misfit ‖u‖² − (u · b)² / ‖b‖², which the first
///             direction does not explain; and the size of O. It may alias nothing.
void whiten(GaussianView prior, ConstMatrix deviations, std::span<const double> noise,
            ConstMatrix loadings, Matrix result, const Execution& execution);

}  // namespace skillinfer
