# skillinfer_add_core(<target> baseline|avx2|avx512): the core as a static library for one instruction set.

function(skillinfer_set_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  if(MSVC)
    target_compile_options(${target} PRIVATE /W3 /utf-8 /bigobj $<$<BOOL:${SKILLINFER_WERROR}>:/WX>)
    # A constexpr std::mutex crashes beside an older msvcp140.dll, which another package may load.
    target_compile_definitions(${target} PRIVATE _DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR)
  else()
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wpedantic -Wconversion -Wno-ignored-attributes
      $<$<BOOL:${SKILLINFER_WERROR}>:-Werror>)
  endif()
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # GCC spills AVX registers as if Windows aligned the stack to their width (its bug 54412).
    target_compile_options(${target} PRIVATE -Wa,-muse-unaligned-vector-move,-mbig-obj)
  endif()
endfunction()

function(skillinfer_add_core target instruction_set)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cpp/src/*.cpp")
  add_library(${target} STATIC ${sources})
  skillinfer_set_options(${target})
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
  target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> PUBLIC Threads::Threads)
  # Renaming Eigen's namespace keeps the linker from merging our Eigen with a consumer's, which may
  # be another version or built with other flags.
  target_compile_definitions(${target} PRIVATE
    Eigen=skillinfer_eigen EIGEN_MPL2_ONLY EIGEN_DONT_PARALLELIZE)
  set(flags_baseline "")
  if(MSVC)
    set(flags /fp:precise)
    set(flags_avx2 /arch:AVX2)
    set(flags_avx512 /arch:AVX512)
  else()
    # NaN marks an unseen cell, so fast-math must stay off even under a parent project that uses it.
    # Fused multiply-adds are written out, so that vector loops and their tails round alike.
    set(flags -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math -funroll-loops)
    set(flags_avx2 -mavx2 -mfma)
    set(flags_avx512 ${flags_avx2} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl)
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
      # GCC's own AVX-512 intrinsics raise these (its bug 105593). The other builds keep them.
      list(APPEND flags_avx512 -Wno-uninitialized -Wno-maybe-uninitialized)
    endif()
  endif()
  target_compile_options(${target} PRIVATE ${flags} ${flags_${instruction_set}})
  if(instruction_set STREQUAL "avx512")
    # Otherwise Eigen 3.4 approximates the square roots of a whole register but not those of a
    # loop's ends, and a result would depend on where its array lies.
    target_compile_definitions(${target} PRIVATE EIGEN_FAST_MATH=0)
  endif()
endfunction()
