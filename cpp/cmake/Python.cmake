# One extension module for each instruction set, sharing the Eigen-free bindings. Two cores in one
# binary would crash old CPUs, because the linker merges their templates.
find_package(pybind11 CONFIG REQUIRED)
include(CheckCXXSourceCompiles)

file(GLOB binding_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cpp/bindings/*.cpp")
list(FILTER binding_sources EXCLUDE REGEX "/module\\.cpp$")
add_library(skillinfer_bindings OBJECT ${binding_sources})
skillinfer_set_options(skillinfer_bindings)
target_include_directories(skillinfer_bindings PUBLIC cpp/include cpp/src)
target_link_libraries(skillinfer_bindings PUBLIC pybind11::module)
# They hold no arithmetic, and optimising them fully would double the time of a build.
target_compile_options(skillinfer_bindings PUBLIC $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O1>)

function(skillinfer_add_module instruction_set)
  set(name _core_${instruction_set})
  skillinfer_add_core(${name}_library ${instruction_set})
  pybind11_add_module(${name} NO_EXTRAS cpp/bindings/module.cpp)
  skillinfer_set_options(${name})
  target_compile_definitions(${name} PRIVATE SKILLINFER_MODULE=${name})
  target_link_libraries(${name} PRIVATE skillinfer_bindings ${name}_library)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    # Hidden visibility alone still exports std:: templates, which the modules must not share.
    target_link_options(${name} PRIVATE
      "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cpp/cmake/exports.map")
  elseif(APPLE)
    target_link_options(${name} PRIVATE "LINKER:-exported_symbol,_PyInit_${name}")
  endif()
  install(TARGETS ${name} LIBRARY DESTINATION skillinfer)
endfunction()

skillinfer_add_module(baseline)

# The compiler is asked, since CMAKE_SYSTEM_PROCESSOR names the host in some cross builds.
check_cxx_source_compiles("
  #if !(defined(__x86_64__) || defined(_M_X64)) || defined(_M_ARM64EC)
  #error
  #endif
  int main() {}" SKILLINFER_TARGETS_X86_64)
if(SKILLINFER_TARGETS_X86_64)
  skillinfer_add_module(avx2)
  skillinfer_add_module(avx512)
endif()
