foreach(name adaptive assessment conditioning factors fit informed kernels low_rank metrics
    model_file predictors profile selection)
  add_executable(test_${name} test_${name}.cpp)
  skillinfer_set_options(test_${name})
  target_link_libraries(test_${name} PRIVATE skillinfer::core)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()
target_include_directories(test_kernels PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
# Eigen's matrices cross between these tests and the core, so both need the same namespace for Eigen
# and the same instruction set, which decides how it aligns and frees memory.
foreach(target test_adaptive test_assessment test_factors test_informed test_predictors)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
  target_link_libraries(${target} PRIVATE Eigen3::Eigen)
  target_compile_definitions(${target} PRIVATE
    $<TARGET_PROPERTY:skillinfer::core,COMPILE_DEFINITIONS>)
  target_compile_options(${target} PRIVATE $<TARGET_PROPERTY:skillinfer::core,COMPILE_OPTIONS>)
endforeach()
target_compile_definitions(test_model_file PRIVATE
  FIXTURES="${PROJECT_SOURCE_DIR}/tests/storage/fixtures")

add_executable(latency ${PROJECT_SOURCE_DIR}/benchmarks/latency.cpp)
skillinfer_set_options(latency)
target_link_libraries(latency PRIVATE skillinfer::core)
