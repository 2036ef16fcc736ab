# skillinfer_add_core(<target> <avx2>): the core as a static library for one instruction set.

function(skillinfer_set_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  if(MSVC)
    target_compile_options(${target} PRIVATE /W3 /utf-8 /bigobj $<$<BOOL:${SKILLINFER_WERROR}>:/WX>)
  else()
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wpedantic -Wconversion -Wno-ignored-attributes
      $<$<BOOL:${SKILLINFER_WERROR}>:-Werror>)
  endif()
endfunction()

function(skillinfer_add_core target avx2)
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
  if(MSVC)
    target_compile_options(${target} PRIVATE /fp:precise $<$<BOOL:${avx2}>:/arch:AVX2>)
  else()
    # NaN marks an unseen cell, so fast-math must stay off even under a parent project that uses it.
    # Fused multiply-adds are written out, so that vector loops and their tails round alike.
    target_compile_options(${target} PRIVATE
      -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math -funroll-loops
      "$<$<BOOL:${avx2}>:-mavx2;-mfma>")
  endif()
endfunction()
