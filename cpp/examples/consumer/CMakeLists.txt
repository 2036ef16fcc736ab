cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)

set(SKILLINFER_SOURCE "" CACHE PATH "A checkout to build, in place of the installed package")
if(SKILLINFER_SOURCE)
  add_subdirectory("${SKILLINFER_SOURCE}" skillinfer)
else()
  find_package(skillinfer 0.2 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE skillinfer::core)

add_executable(predict_all predict_all.cpp)
target_link_libraries(predict_all PRIVATE skillinfer::core)
