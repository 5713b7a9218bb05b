# What the library needs. The tools and the tests find their own packages.

if(SKBUILD)
  include("${PROJECT_SOURCE_DIR}/tools/python/packaging/dependencies.cmake")
else()
  include("${CMAKE_CURRENT_LIST_DIR}/cuda-host-compiler.cmake")
  # GLOBAL, because a parent project reaches these targets through ours.
  find_package(Torch 2.11 REQUIRED GLOBAL)
endif()
# The CUDA host compiler's library directories hold an older libstdc++, which must not be linked.
list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES EXCLUDE REGEX "gcc|^(/usr)?/lib")
# Without OpenMP, at::parallel_for silently runs on one thread.
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(nlohmann_json 3.11 REQUIRED)

# Debian's package has no CMake configuration.
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
add_library(ccosil_utf8proc UNKNOWN IMPORTED GLOBAL)
set_target_properties(ccosil_utf8proc PROPERTIES IMPORTED_LOCATION "${UTF8PROC_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${UTF8PROC_INCLUDE_DIR}")

find_package(hwy 1.3 CONFIG QUIET)
if(NOT hwy_FOUND)
  message(NOTICE "ccosil: Highway 1.3 or later was not found, so the CPU uses the portable kernels")
endif()
