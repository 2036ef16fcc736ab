foreach(name adaptive assessment conditioning embedding expectation factors fit informed
    kernels low_rank metrics model_file predictors profile registers search selection single)
  add_executable(test_${name} test_${name}.cpp)
  skillinfer_set_options(test_${name})
  target_link_libraries(test_${name} PRIVATE skillinfer::core)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()
target_include_directories(test_kernels PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
target_include_directories(test_embedding PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
# Eigen's matrices cross between these tests and the core, so both need the same namespace for Eigen
# and the same instruction set, which decides how it aligns and frees memory.
foreach(target test_adaptive test_assessment test_factors test_informed test_predictors
    test_expectation test_registers test_search test_single)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
  target_link_libraries(${target} PRIVATE Eigen3::Eigen)
  target_compile_definitions(${target} PRIVATE
    $<TARGET_PROPERTY:skillinfer::core,COMPILE_DEFINITIONS>)
  target_compile_options(${target} PRIVATE $<TARGET_PROPERTY:skillinfer::core,COMPILE_OPTIONS>)
endforeach()
foreach(target test_embedding test_model_file)
  target_compile_definitions(${target} PRIVATE
    FIXTURES="${PROJECT_SOURCE_DIR}/tests/storage/fixtures")
endforeach()
# Apple's and Microsoft's linkers cannot wrap a symbol, so there only operator new is counted.
if(NOT APPLE AND NOT MSVC)
  foreach(target test_embedding test_profile)
    target_compile_definitions(${target} PRIVATE WRAPS_MALLOC)
    target_link_options(${target} PRIVATE "LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc")
  endforeach()
endif()

add_executable(latency ${PROJECT_SOURCE_DIR}/benchmarks/latency.cpp)
skillinfer_set_options(latency)
target_include_directories(latency PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
target_link_libraries(latency PRIVATE skillinfer::core)
