// One register of floats, of whichever width the instruction set has.
#pragma once

#include <algorithm>
#include <cstdint>

#include "support/simd.hpp"

namespace skillinfer::single {

inline constexpr std::size_t kLanes = simd::kFloats;
static_assert((kLanes & (kLanes - 1)) == 0 && kLanes <= 32, "a mask has a bit for each lane");

struct Pack {
  simd::Floats lanes;

  EIGEN_ALWAYS_INLINE static Pack all(float value) { return {simd::broadcast(value)}; }
  EIGEN_ALWAYS_INLINE static Pack at(const float* from) { return {simd::load(from)}; }
  EIGEN_ALWAYS_INLINE void store(float* to) const { simd::store(to, lanes); }
};

EIGEN_ALWAYS_INLINE Pack operator+(Pack a, Pack b) { return {simd::padd(a.lanes, b.lanes)}; }
EIGEN_ALWAYS_INLINE Pack operator-(Pack a, Pack b) { return {simd::psub(a.lanes, b.lanes)}; }
EIGEN_ALWAYS_INLINE Pack operator*(Pack a, Pack b) { return {simd::pmul(a.lanes, b.lanes)}; }
EIGEN_ALWAYS_INLINE Pack operator/(Pack a, Pack b) { return {simd::pdiv(a.lanes, b.lanes)}; }
EIGEN_ALWAYS_INLINE Pack min(Pack a, Pack b) { return {Eigen::internal::pmin(a.lanes, b.lanes)}; }
EIGEN_ALWAYS_INLINE Pack max(Pack a, Pack b) { return {Eigen::internal::pmax(a.lanes, b.lanes)}; }
EIGEN_ALWAYS_INLINE Pack abs(Pack a) { return {Eigen::internal::pabs(a.lanes)}; }
EIGEN_ALWAYS_INLINE Pack exp(Pack a) { return {Eigen::internal::pexp(a.lanes)}; }
EIGEN_ALWAYS_INLINE Pack log(Pack a) { return {Eigen::internal::plog(a.lanes)}; }

/// a b + c
EIGEN_ALWAYS_INLINE Pack madd(Pack a, Pack b, Pack c) {
  return {simd::pmadd(a.lanes, b.lanes, c.lanes)};
}

/// The sum of the lanes.
EIGEN_ALWAYS_INLINE float total(Pack a) { return Eigen::internal::predux(a.lanes); }

/// Bit i is set if a[i] < b[i]. Eigen has no such function.
EIGEN_ALWAYS_INLINE std::uint32_t lanes_below(Pack a, Pack b) {
#if defined(EIGEN_VECTORIZE_AVX512)
  return _mm512_cmp_ps_mask(a.lanes, b.lanes, _CMP_LT_OQ);
#elif defined(EIGEN_VECTORIZE_AVX)
  return static_cast<std::uint32_t>(
      _mm256_movemask_ps(_mm256_cmp_ps(a.lanes, b.lanes, _CMP_LT_OQ)));
#elif defined(EIGEN_VECTORIZE_SSE2)
  return static_cast<std::uint32_t>(_mm_movemask_ps(_mm_cmplt_ps(a.lanes, b.lanes)));
#else
  float left[kLanes];
  float right[kLanes];
  a.store(left);
  b.store(right);
  std::uint32_t mask = 0;
  for (std::size_t i = 0; i < kLanes; ++i) mask |= (left[i] < right[i] ? 1U : 0U) << i;
  return mask;
#endif
}

/// Covers the columns `first` to `end` with calls of body.operator()<N>(column), each for N
/// registers: Most while they fit. Both ends are multiples of kLanes.
template <std::size_t Most, class Body>
EIGEN_ALWAYS_INLINE void for_strips(std::size_t first, std::size_t end, const Body& body) {
  for (; first + Most * kLanes <= end; first += Most * kLanes)
    body.template operator()<Most>(first);
  if constexpr (Most > 1) for_strips<(Most + 1) / 2>(first, end, body);
}

}  // namespace skillinfer::single
