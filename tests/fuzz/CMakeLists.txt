add_library(ccosil_fuzz_targets STATIC targets.cpp)
ccosil_compile_options(ccosil_fuzz_targets)
target_include_directories(ccosil_fuzz_targets PRIVATE $<TARGET_PROPERTY:ccosil_parsers,INCLUDE_DIRECTORIES>)

# Every build compiles the entry point, so that the linter sees it.
add_library(ccosil_fuzz_entry OBJECT entry.cpp)
ccosil_compile_options(ccosil_fuzz_entry)
target_compile_definitions(ccosil_fuzz_entry PRIVATE CCOSIL_PARSER="layout")

if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  # What the parsers need of the library, so that no fuzzer links LibTorch.
  foreach(source data/column_names data/datetime data/label_matching data/schema data/text_format data/text_normalization
                 serialization/safetensors)
    target_sources(ccosil_fuzz_targets PRIVATE ../../models/src/${source}.cpp)
  endforeach()
  target_sources(ccosil_fuzz_targets PRIVATE ../../lib/src/core/error.cpp)
  target_link_libraries(ccosil_fuzz_targets PRIVATE ccosil_parsers)
  add_custom_target(fuzzers)
  foreach(parser arff cell layout libsvm model npy)
    add_executable(fuzz_${parser} entry.cpp)
    target_compile_definitions(fuzz_${parser} PRIVATE CCOSIL_PARSER="${parser}")
    target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
    target_link_libraries(fuzz_${parser} PRIVATE ccosil_fuzz_targets)
    add_dependencies(fuzzers fuzz_${parser})
  endforeach()
endif()
