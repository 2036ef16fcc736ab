// The standard normal distribution, a register at a time.
#pragma once

#include <array>

#include "support/simd.hpp"

namespace skillinfer {

inline constexpr double kInverseRootTwoPi = 0.3989422804014327;
inline constexpr double kInverseRootPi = 0.5641895835477563;
inline constexpr double kHalfLogTwoPi = 0.9189385332046728;

struct NormalTail {
  simd::Doubles density;  ///< φ(z)
  simd::Doubles tail;     ///< Φ(−z)
};

/// For z ≥ 0, from one exponential: Φ(−z) = exp(−z² / 2) P(u) / (z + 5), u = (z − 5) / (z + 5).
/// P interpolates (z + 5) erfcx(z / √2) / 2 at Chebyshev points; its relative error is 2e-14.
EIGEN_ALWAYS_INLINE NormalTail normal_tail(simd::Doubles z) {
  using namespace simd;
  static constexpr std::array kPolynomial{
      -3.3523017344506164e-08, 1.8530523735343625e-08,  3.722359810796519e-07,
      -3.0074318745296045e-07, -2.7052506323487157e-06, 3.946969726305389e-06,
      1.6640651922802803e-05,  -4.974247148936684e-05,  -5.936002999437493e-05,
      0.0005448914416813909,   -0.000797873000699293,   -0.0029933750601745675,
      0.020795067252637425,    -0.06911863891665808,    0.16502036614397933,
      -0.31353315665944437,    0.49530561597046097,     -0.6653825028902545,
      0.7691930497500626};
  z = pmin(z, broadcast(36.0));  // further out lie subnormal numbers, which are slow
  const Doubles inverse = pdiv(broadcast(1.0), padd(z, broadcast(5.0)));
  const Doubles u = pmul(psub(z, broadcast(5.0)), inverse);
  // Odd and even powers apart, to halve the chain of dependent multiplications.
  const Doubles u2 = pmul(u, u);
  Doubles even = broadcast(kPolynomial[0]);
  Doubles odd = broadcast(0.0);
  for (std::size_t i = 1; i < kPolynomial.size(); i += 2) {
    odd = pmadd(odd, u2, broadcast(kPolynomial[i]));
    even = pmadd(even, u2, broadcast(kPolynomial[i + 1]));
  }
  const Doubles bell = pexp(pmul(pmul(z, z), broadcast(-0.5)));
  return {pmul(bell, broadcast(kInverseRootTwoPi)), pmul(pmul(bell, inverse), pmadd(odd, u, even))};
}

}  // namespace skillinfer
