// Random streams that are a function of a key alone, the same on every platform (SplitMix64).
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

namespace skillinfer {

inline constexpr std::uint64_t kGoldenGamma = 0x9e3779b97f4a7c15ULL;

constexpr std::uint64_t mix_bits(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31U);
}

class Random {
 public:
  Random(std::initializer_list<std::uint64_t> key) {
    for (const std::uint64_t part : key) state_ = mix_bits(state_ + kGoldenGamma) + part;
    state_ = mix_bits(state_);
  }

  std::uint64_t bits() { return mix_bits(state_ += kGoldenGamma); }

  /// Uniform on [0, 1).
  double uniform() {
    return static_cast<double>(static_cast<std::int64_t>(bits() >> 11U)) * 0x1.0p-53;
  }

  /// Uniform on 0 to count − 1.
  std::size_t below(std::size_t count) {
    return static_cast<std::size_t>(uniform() * static_cast<double>(count));
  }

  /// Standard normal, two at a time by Marsaglia's polar method.
  double normal() {
    has_spare_ = !has_spare_;
    if (!has_spare_) return spare_;
    while (true) {
      const double u = 2.0 * uniform() - 1.0;
      const double v = 2.0 * uniform() - 1.0;
      const double radius = u * u + v * v;
      if (radius >= 1.0 || radius == 0.0) continue;
      const double scale = std::sqrt(-2.0 * std::log(radius) / radius);
      spare_ = v * scale;
      return u * scale;
    }
  }

 private:
  std::uint64_t state_ = 0;
  double spare_ = 0.0;
  bool has_spare_ = false;
};

}  // namespace skillinfer
