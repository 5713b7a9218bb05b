find_package(Catch2 3.3 REQUIRED)
include(Catch)

ccosil_add_target(ccosil_test_support STATIC SOURCES support/common.cpp support/oracle.cpp LIBRARIES Catch2::Catch2WithMain)
target_include_directories(ccosil_test_support PUBLIC . ../lib/src ../models/src)
if(hwy_FOUND)
  # The same instruction sets as the kernels, so that the tests try each of them once.
  target_compile_definitions(ccosil_test_support PRIVATE CCOSIL_WITH_HIGHWAY $<TARGET_PROPERTY:ccosil_simd,COMPILE_DEFINITIONS>)
  target_link_libraries(ccosil_test_support PRIVATE hwy::hwy)
endif()

# The tests run in parallel, on one thread each. Most have too little work for a second one.
set(single_threaded ENVIRONMENT OMP_NUM_THREADS=1)

function(ccosil_add_tests name)
  ccosil_add_target(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ccosil_test_support)
endfunction()

# These need neither Arrow nor the source tree, so they also run from the GPU bundle.
file(GLOB sources CONFIGURE_DEPENDS lib/*.cpp models/*.cpp train/*.cpp)
if(NOT TARGET torch_cuda)
  list(FILTER sources EXCLUDE REGEX "/cuda_test[.]cpp$")
endif()
ccosil_add_tests(library_tests SOURCES ${sources})
catch_discover_tests(library_tests DISCOVERY_MODE PRE_TEST PROPERTIES ${single_threaded} COST 1)

# The kernels partition their work by thread, and the ensemble its members, so their tests run again.
file(GLOB threaded_tags CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/lib" lib/*.cpp)
list(APPEND threaded_tags ensemble_test.cpp)
list(TRANSFORM threaded_tags REPLACE "^(.*)[.]cpp$" "[#\\1]")
list(JOIN threaded_tags "," threaded_spec)
add_test(NAME "the kernels and the ensemble on two threads" COMMAND library_tests --filenames-as-tags "${threaded_spec}")
set_tests_properties("the kernels and the ensemble on two threads" PROPERTIES ENVIRONMENT OMP_NUM_THREADS=2 PROCESSORS 2)

if(CCOSIL_BUILD_PYTHON AND CCOSIL_BUILD_TOOLS)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  add_test(NAME "the Python package" COMMAND Python::Interpreter -B -m pytest -q -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}/python")
  set_tests_properties("the Python package" PROPERTIES ${single_threaded} COST 3 ENVIRONMENT_MODIFICATION
                       "PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python;PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
endif()

if(CCOSIL_BUILD_TOOLS)
  find_package(Parquet REQUIRED)
  add_subdirectory(docs)
  add_subdirectory(fuzz)
  ccosil_glob(sources models/io/*.cpp parity/*.cpp tools/*.cpp)
  if(NOT MPIEXEC_EXECUTABLE)
    list(FILTER sources EXCLUDE REGEX "/distributed_test[.]cpp$")
  endif()
  ccosil_add_tests(tool_tests SOURCES ${sources} support/program.cpp LIBRARIES ccosil_reproduce ccosil_fuzz_targets Parquet::parquet_shared nlohmann_json::nlohmann_json)
  catch_discover_tests(tool_tests DISCOVERY_MODE PRE_TEST PROPERTIES ${single_threaded} COST 2)
  target_compile_definitions(tool_tests PRIVATE CCOSIL_BIN="$<TARGET_FILE_DIR:ccosil_cli>" CCOSIL_SOURCE="${PROJECT_SOURCE_DIR}"
                                                CCOSIL_MPIEXEC="${MPIEXEC_EXECUTABLE}")
  add_dependencies(tool_tests ccosil_cli demo from_csv train_metric new_similarity own_loop)
endif()
