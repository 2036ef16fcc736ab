// What this CPU and its operating system can run. Only code built for any CPU may ask.
#pragma once

#include <array>
#include <cstdint>

#if defined(_MSC_VER) && defined(_M_X64) && !defined(_M_ARM64EC)
#include <immintrin.h>
#include <intrin.h>
#elif defined(__x86_64__) && !defined(_MSC_VER)
#include <cpuid.h>
#endif

namespace skillinfer {

/// All zero on other architectures.
struct CpuFeatures {
  std::uint32_t basic = 0;     ///< CPUID leaf 1, ECX
  std::uint32_t extended = 0;  ///< CPUID leaf 7, EBX
  std::uint32_t saved = 0;     ///< XCR0: the registers that the operating system saves

  static constexpr std::uint32_t kOsxsave = 1U << 27U;

  [[nodiscard]] constexpr bool has_avx2_and_fma() const {
    constexpr std::uint32_t kFmaAndAvx = 1U << 12U | 1U << 28U;
    constexpr std::uint32_t kAvx2 = 1U << 5U;
    constexpr std::uint32_t kXmmAndYmm = 0x06;
    return all(basic, kFmaAndAvx | kOsxsave) && all(extended, kAvx2) && all(saved, kXmmAndYmm);
  }

  /// F, DQ, CD, BW and VL: what MSVC's /arch:AVX512 assumes, and every CPU since Skylake-X has.
  [[nodiscard]] constexpr bool has_avx512() const {
    constexpr std::uint32_t kSubsets = 1U << 16U | 1U << 17U | 1U << 28U | 1U << 30U | 1U << 31U;
    constexpr std::uint32_t kMasksAndZmm = 0xe0;
    return has_avx2_and_fma() && all(extended, kSubsets) && all(saved, kMasksAndZmm);
  }

 private:
  static constexpr bool all(std::uint32_t bits, std::uint32_t wanted) {
    return (bits & wanted) == wanted;
  }
};

// XGETBV is itself an illegal instruction unless OSXSAVE is set.
inline CpuFeatures read_cpu_features() {
  CpuFeatures cpu;
#if defined(_MSC_VER) && defined(_M_X64) && !defined(_M_ARM64EC)
  std::array<int, 4> registers{};
  __cpuid(registers.data(), 0);
  if (registers[0] < 7) return cpu;
  __cpuid(registers.data(), 1);
  cpu.basic = static_cast<std::uint32_t>(registers[2]);
  __cpuidex(registers.data(), 7, 0);
  cpu.extended = static_cast<std::uint32_t>(registers[1]);
  if ((cpu.basic & CpuFeatures::kOsxsave) != 0) cpu.saved = static_cast<std::uint32_t>(_xgetbv(0));
#elif defined(__x86_64__) && !defined(_MSC_VER)
  std::array<unsigned, 3> unused{};
  if (__get_cpuid_count(7, 0, &unused[0], &cpu.extended, &unused[1], &unused[2]) == 0) return cpu;
  __get_cpuid(1, &unused[0], &unused[1], &cpu.basic, &unused[2]);
  if ((cpu.basic & CpuFeatures::kOsxsave) != 0) {
    __asm__ volatile("xgetbv" : "=a"(cpu.saved), "=d"(unused[0]) : "c"(0));
  }
#endif
  return cpu;
}

}  // namespace skillinfer
