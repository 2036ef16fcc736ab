# skillinfer::core, for add_subdirectory and, once installed, for find_package(skillinfer).
include(CMakePackageConfigHelpers)

if(SKILLINFER_AVX512)
  skillinfer_add_core(skillinfer_core avx512)
elseif(SKILLINFER_AVX2)
  skillinfer_add_core(skillinfer_core avx2)
else()
  skillinfer_add_core(skillinfer_core baseline)
endif()
add_library(skillinfer::core ALIAS skillinfer_core)
set_target_properties(skillinfer_core PROPERTIES EXPORT_NAME core)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/skillinfer")
write_basic_package_version_file(
  "${PROJECT_BINARY_DIR}/skillinferConfigVersion.cmake" COMPATIBILITY AnyNewerVersion)
install(TARGETS skillinfer_core EXPORT skillinferTargets)
install(DIRECTORY cpp/include/ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT skillinferTargets NAMESPACE skillinfer:: DESTINATION "${package_dir}")
install(FILES cpp/cmake/skillinferConfig.cmake "${PROJECT_BINARY_DIR}/skillinferConfigVersion.cmake"
  DESTINATION "${package_dir}")
install(FILES LICENSE NOTICE.md DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/skillinfer")
