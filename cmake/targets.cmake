# The options of every target in this project. They are the same everywhere, so that one
# precompiled header serves all.
function(ccosil_compile_options target)
  set(options -fPIC -Wall -Wextra -Wshadow -Wnon-virtual-dtor -Woverloaded-virtual)
  # A parent project that names no build type would get kernels that are many times slower.
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    list(APPEND options -O2)
  endif()
  if(CCOSIL_WARNINGS_AS_ERRORS)
    list(APPEND options -Werror)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${options}>")
  # Instantiating LibTorch's templates dominates the time of a small source file.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 10)
endfunction()

add_library(ccosil_pch OBJECT "${CMAKE_CURRENT_LIST_DIR}/precompiled.cpp")
ccosil_compile_options(ccosil_pch)
target_link_libraries(ccosil_pch PRIVATE torch OpenMP::OpenMP_CXX)
target_precompile_headers(ccosil_pch PRIVATE <torch/nn/module.h> <torch/types.h> <torch/utils.h> <format> <ranges>)

# For a target that includes LibTorch.
function(ccosil_use_torch target)
  ccosil_compile_options(${target})
  target_link_libraries(${target} PRIVATE torch OpenMP::OpenMP_CXX)
  target_precompile_headers(${target} REUSE_FROM ccosil_pch)
endfunction()

# Sets `variable` to the files that match the patterns, in subdirectories too.
function(ccosil_glob variable)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# One layer of the library: the current directory's sources and headers, except those that match
# the regular expression EXCLUDE. It sees its own headers and those of the layer BELOW it.
function(ccosil_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "BELOW;EXCLUDE" "")
  ccosil_glob(sources src/*.cpp)
  ccosil_glob(headers include/*.h)
  if(layer_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "${layer_EXCLUDE}")
    list(FILTER headers EXCLUDE REGEX "${layer_EXCLUDE}")
  endif()
  add_library(${name} OBJECT ${sources})
  ccosil_use_torch(${name})
  target_include_directories(${name} PUBLIC include PRIVATE src)
  target_link_libraries(${name} PUBLIC ${layer_BELOW})
  target_link_libraries(ccosil PRIVATE $<BUILD_INTERFACE:${name}>)
  target_sources(ccosil PUBLIC FILE_SET HEADERS BASE_DIRS include FILES ${headers})
endfunction()

# A shared library that is installed, and exported as ccosil::<export_name>. A wheel has it inside its module.
function(ccosil_add_shared_library name export_name)
  if(SKBUILD)
    add_library(${name} STATIC)
  else()
    add_library(${name} SHARED)
  endif()
  add_library(ccosil::${export_name} ALIAS ${name})
  # Before 1.0, a minor version may change the ABI.
  set_target_properties(
    ${name} PROPERTIES EXPORT_NAME ${export_name} VERIFY_INTERFACE_HEADER_SETS ON
                       SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endfunction()

# A program, or with STATIC a library for programs, on top of ccosil.
function(ccosil_add_target name)
  cmake_parse_arguments(PARSE_ARGV 1 target STATIC "" "SOURCES;LIBRARIES")
  if(target_STATIC)
    add_library(${name} STATIC ${target_SOURCES})
  else()
    add_executable(${name} ${target_SOURCES})
  endif()
  ccosil_use_torch(${name})
  target_link_libraries(${name} PUBLIC ccosil ${target_LIBRARIES})
endfunction()
