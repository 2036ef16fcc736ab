// Compiled once for each extension module. Only the core linked to it differs in instruction set.
#include "arrays.hpp"

#if defined(_MSC_VER) && defined(_M_X64)
#include <immintrin.h>
#include <intrin.h>
#endif

namespace {

bool cpu_has_avx2_and_fma() {
#if defined(_MSC_VER) && defined(_M_X64)
  int basic[4];
  int extended[4];
  __cpuid(basic, 0);
  if (basic[0] < 7) return false;
  __cpuid(basic, 1);
  __cpuidex(extended, 7, 0);
  constexpr int kFmaOsxsaveAvx = (1 << 12) | (1 << 27) | (1 << 28);
  // XCR0 says whether the operating system saves the wide registers.
  return (basic[2] & kFmaOsxsaveAvx) == kFmaOsxsaveAvx && (extended[1] & (1 << 5)) != 0 &&
         (_xgetbv(0) & 6) == 6;
#elif defined(__x86_64__)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

}  // namespace

PYBIND11_MODULE(SKILLINFER_MODULE, module) {
  using namespace skillinfer::bindings;
  module.def("cpu_has_avx2_and_fma", cpu_has_avx2_and_fma);
  register_tables(module);
  register_gaussian(module);
  register_low_rank(module);
  register_scores(module);
  register_search(module);
  register_adaptive(module);
  register_informed(module);
  register_assessment(module);
}
