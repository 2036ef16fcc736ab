# A Python build gets Eigen from its build requirement cmeel-eigen; any other, from the system.
if(SKILLINFER_PYTHON)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -m cmeel cmake
    OUTPUT_VARIABLE eigen_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  file(TO_CMAKE_PATH "${eigen_hint}" eigen_hint)
endif()
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 CONFIG QUIET HINTS ${eigen_hint})
  if(NOT Eigen3_FOUND OR Eigen3_VERSION VERSION_LESS 3.4)
    message(FATAL_ERROR "skillinfer needs Eigen 3.4 or later: install it (libeigen3-dev on Debian, "
                        "eigen in Homebrew or conda-forge), or set Eigen3_DIR.")
  endif()
endif()
