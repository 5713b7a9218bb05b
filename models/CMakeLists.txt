ccosil_add_layer(ccosil_models BELOW ccosil_lib EXCLUDE "/(src|include/ccosil)/io[/.]")
# Comparisons that may trap cannot be vectorized. No vector is passed between translation units.
set_source_files_properties(src/ihc/distance_scans.cpp PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;-Wno-psabi" SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(ccosil_models PRIVATE nlohmann_json::nlohmann_json ccosil_utf8proc)

if(CCOSIL_BUILD_IO)
  add_subdirectory(src/io)
endif()
