# For a wheel: LibTorch and Arrow come from the Python packages torch and pyarrow, and the other
# libraries from a conda-forge environment of the project's own.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)

# Sets <variable>_DIRECTORY and <variable>_VERSION.
function(ccosil_find_python_package name variable)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c "import importlib.metadata as m, importlib.util as u
print(u.find_spec('${name}').submodule_search_locations[0], m.version('${name}'), sep=';', end='')"
    OUTPUT_VARIABLE result COMMAND_ERROR_IS_FATAL ANY)
  list(POP_FRONT result ${variable}_DIRECTORY ${variable}_VERSION)
  return(PROPAGATE ${variable}_DIRECTORY ${variable}_VERSION)
endfunction()

# An imported target for the libraries of a Python package that match the patterns.
function(ccosil_import_libraries name include_directories)
  file(GLOB libraries ${ARGN})
  if(NOT libraries)
    message(FATAL_ERROR "No library matches ${ARGN}; install that package from its wheel")
  endif()
  add_library(${name} INTERFACE IMPORTED GLOBAL)
  set_target_properties(${name} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${include_directories}" INTERFACE_LINK_LIBRARIES "${libraries}")
endfunction()

# find_package(Torch) would demand a CUDA toolkit for a CUDA wheel. The portable kernels need none.
ccosil_find_python_package(torch Torch)
set(TORCH_INSTALL_PREFIX "${Torch_DIRECTORY}")
ccosil_import_libraries(torch "${Torch_DIRECTORY}/include;${Torch_DIRECTORY}/include/torch/csrc/api/include"
                        "${Torch_DIRECTORY}/lib/libtorch_cpu.so" "${Torch_DIRECTORY}/lib/libc10.so")

ccosil_find_python_package(pyarrow CCOSIL_PYARROW)
ccosil_import_libraries(Arrow::arrow_shared "${CCOSIL_PYARROW_DIRECTORY}/include" "${CCOSIL_PYARROW_DIRECTORY}/libarrow.so.????")
ccosil_import_libraries(Parquet::parquet_shared "${CCOSIL_PYARROW_DIRECTORY}/include" "${CCOSIL_PYARROW_DIRECTORY}/libparquet.so.????")

if(NOT CCOSIL_DEPENDENCY_PREFIX)
  execute_process(COMMAND bash "${CMAKE_CURRENT_LIST_DIR}/install-dependencies" OUTPUT_VARIABLE CCOSIL_DEPENDENCY_PREFIX
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
endif()
list(PREPEND CMAKE_PREFIX_PATH "${CCOSIL_DEPENDENCY_PREFIX}")
