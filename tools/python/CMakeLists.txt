find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3 CONFIG REQUIRED)
find_library(TORCH_PYTHON_LIBRARY torch_python HINTS "${TORCH_INSTALL_PREFIX}/lib" REQUIRED)

set(package_directory "${PROJECT_BINARY_DIR}/python/ccosil")
ccosil_glob(sources binding/*.cpp)
Python_add_library(ccosil_python MODULE WITH_SOABI ${sources})
ccosil_use_torch(ccosil_python)
target_link_libraries(ccosil_python PRIVATE ccosil::io pybind11::headers "${TORCH_PYTHON_LIBRARY}")
# The precompiled header is compiled without DEFINE_SYMBOL. pybind11's types are hidden.
set_target_properties(ccosil_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY "${package_directory}"
                                               DEFINE_SYMBOL "" CXX_VISIBILITY_PRESET hidden)
configure_file(ccosil/_build_info.py.in "${package_directory}/_build_info.py" @ONLY)

file(GLOB python_files CONFIGURE_DEPENDS ccosil/*.py ccosil/*.pyi ccosil/py.typed)
if(SKBUILD)
  include(packaging/install.cmake)
else()
  # The build tree's package follows edits to the sources.
  foreach(path IN LISTS python_files)
    cmake_path(GET path FILENAME name)
    file(CREATE_LINK "${path}" "${package_directory}/${name}" SYMBOLIC)
  endforeach()
endif()
