cmake_minimum_required(VERSION 4.4)
project(
  ccosil
  VERSION 0.1.0
  DESCRIPTION "Learns similarity measures and predicts from cases"
  LANGUAGES CXX)

# Clang serves the fuzzers only, on GCC 16's standard library.
if(NOT (CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
   AND NOT (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR "ccosil requires GCC 16 or later, got ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
endif()

option(CCOSIL_BUILD_TOOLS "Build the command line, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(CCOSIL_BUILD_IO "Build ccosil::io, which reads files through Arrow" ${CCOSIL_BUILD_TOOLS})
option(CCOSIL_BUILD_PYTHON "Build the Python package" OFF)
option(CCOSIL_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(CCOSIL_INSTALL "Add the rules for cmake --install and CPack" ${PROJECT_IS_TOP_LEVEL})
option(CCOSIL_CUDA_KERNELS "With a CUDA build of LibTorch, build the fused kernels" OFF)
option(CCOSIL_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

ccosil_add_shared_library(ccosil ccosil)
target_compile_features(ccosil PUBLIC cxx_std_23)
target_link_libraries(ccosil PUBLIC torch)
# The torch 2.11 wheel exports a copy of std::filesystem that crashes, so libstdc++ must come first.
if(NOT SKBUILD)
  target_link_options(ccosil INTERFACE "LINKER:--push-state,--no-as-needed,-lstdc++,--pop-state")
endif()

add_subdirectory(lib)
add_subdirectory(models)
add_subdirectory(train)

if(CCOSIL_BUILD_TOOLS)
  if(NOT CCOSIL_BUILD_IO)
    message(FATAL_ERROR "CCOSIL_BUILD_TOOLS requires CCOSIL_BUILD_IO")
  endif()
  add_subdirectory(tools)
endif()
if(CCOSIL_BUILD_PYTHON)
  if(NOT CCOSIL_BUILD_IO)
    message(FATAL_ERROR "CCOSIL_BUILD_PYTHON requires CCOSIL_BUILD_IO")
  endif()
  add_subdirectory(tools/python)
endif()
if(CCOSIL_INSTALL)
  include(cmake/package.cmake)
endif()
if(CCOSIL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
