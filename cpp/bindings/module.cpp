// Compiled once for each extension module. Only the core linked to it differs in instruction set.
#include "arrays.hpp"
#include "support/cpu.hpp"

PYBIND11_MODULE(SKILLINFER_MODULE, module) {
  using namespace skillinfer::bindings;
  using skillinfer::read_cpu_features;
  module.def("cpu_has_avx2_and_fma", [] { return read_cpu_features().has_avx2_and_fma(); });
  module.def("cpu_has_avx512", [] { return read_cpu_features().has_avx512(); });
  register_tables(module);
  register_gaussian(module);
  register_low_rank(module);
  register_scores(module);
  register_search(module);
  register_adaptive(module);
  register_informed(module);
  register_assessment(module);
}
