// SIMD registers of whichever instruction set this file is compiled for, through Eigen's packets.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstddef>
#include <new>
#include <vector>

/// Marks a loop of a few turns, for which unrolling's prologue costs more than it saves.
#if defined(__GNUC__)
#define SKILLINFER_SHORT_LOOP _Pragma("GCC unroll 1")
#else
#define SKILLINFER_SHORT_LOOP
#endif

namespace skillinfer {

/// Starts each vector on a cache line, so that a tile spans no more lines than it must.
template <class T>
struct LineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kLine{64};

  LineAllocator() = default;
  template <class U>
  LineAllocator(const LineAllocator<U>& /*other*/) {}
  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), kLine));
  }
  void deallocate(T* memory, std::size_t /*count*/) { ::operator delete(memory, kLine); }
  bool operator==(const LineAllocator&) const = default;
};

template <class T>
using AlignedVector = std::vector<T, LineAllocator<T>>;

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

namespace simd {

using Doubles = Eigen::internal::packet_traits<double>::type;
using Floats = Eigen::internal::packet_traits<float>::type;
inline constexpr std::size_t kDoubles = sizeof(Doubles) / sizeof(double);
inline constexpr std::size_t kFloats = sizeof(Floats) / sizeof(float);
static_assert(sizeof(Doubles) <= 64 && sizeof(Floats) <= 64, "a register must fit a cache line");

using Eigen::internal::padd;
using Eigen::internal::pand;
using Eigen::internal::pandnot;
using Eigen::internal::pcmp_eq;
using Eigen::internal::pcmp_le;
using Eigen::internal::pdiv;
using Eigen::internal::pexp;
using Eigen::internal::pmadd;
using Eigen::internal::pmin;
using Eigen::internal::pmul;
using Eigen::internal::pnegate;
using Eigen::internal::psub;

inline Doubles load(const double* from) { return Eigen::internal::ploadu<Doubles>(from); }
inline Floats load(const float* from) { return Eigen::internal::ploadu<Floats>(from); }
inline Doubles broadcast(double value) { return Eigen::internal::pset1<Doubles>(value); }
inline Floats broadcast(float value) { return Eigen::internal::pset1<Floats>(value); }
inline void store(double* to, const Doubles& value) { Eigen::internal::pstoreu(to, value); }
inline void store(float* to, const Floats& value) { Eigen::internal::pstoreu(to, value); }

/// Bit i is set where lane i of a comparison's result is true.
template <class Packet>
EIGEN_ALWAYS_INLINE unsigned true_lanes(const Packet& mask) {
  using Scalar = typename Eigen::internal::unpacket_traits<Packet>::type;
  constexpr bool kIsFloat = sizeof(Scalar) == sizeof(float);
#if defined(EIGEN_VECTORIZE_AVX512DQ)
  if constexpr (kIsFloat)
    return _mm512_movepi32_mask(_mm512_castps_si512(mask));
  else
    return _mm512_movepi64_mask(_mm512_castpd_si512(mask));
#elif defined(EIGEN_VECTORIZE_AVX) && !defined(EIGEN_VECTORIZE_AVX512)
  if constexpr (kIsFloat)
    return static_cast<unsigned>(_mm256_movemask_ps(mask));
  else
    return static_cast<unsigned>(_mm256_movemask_pd(mask));
#elif defined(EIGEN_VECTORIZE_SSE2) && !defined(EIGEN_VECTORIZE_AVX)
  if constexpr (kIsFloat)
    return static_cast<unsigned>(_mm_movemask_ps(mask));
  else
    return static_cast<unsigned>(_mm_movemask_pd(mask));
#else
  Scalar lanes[kIsFloat ? kFloats : kDoubles];
  store(lanes, mask);
  unsigned bits = 0;
  for (unsigned i = 0; i < std::size(lanes); ++i) bits |= (lanes[i] != 0 ? 1U : 0U) << i;
  return bits;
#endif
}

/// a * b + c, rounded as pmadd rounds it, so that scalar and vector paths agree to the bit.
inline double madd(double a, double b, double c) {
#if defined(EIGEN_VECTORIZE_FMA) || EIGEN_ARCH_ARM64
  return std::fma(a, b, c);
#else
  return a * b + c;
#endif
}

}  // namespace simd
}  // namespace skillinfer
