if(NOT SKBUILD)
  find_package(Arrow REQUIRED)
  find_package(Parquet REQUIRED)
endif()
find_package(FastFloat 8 REQUIRED)
find_package(Iconv REQUIRED)

# The parsers do not include LibTorch, so that the fuzzers need not link it.
ccosil_glob(parser_sources columns/*.cpp formats/*.cpp input/*.cpp)
add_library(ccosil_parsers OBJECT ${parser_sources})
ccosil_compile_options(ccosil_parsers)
target_include_directories(ccosil_parsers PUBLIC .. ../../include ../../../lib/include)
target_link_libraries(ccosil_parsers PUBLIC Arrow::arrow_shared Parquet::parquet_shared FastFloat::fast_float Iconv::Iconv
                                            ccosil_utf8proc nlohmann_json::nlohmann_json)
# Comparisons that may trap cannot be vectorized.
target_compile_options(ccosil_parsers PRIVATE -fopenmp-simd -fno-trapping-math)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
ccosil_glob(headers ../../include/ccosil/io/*.h)
ccosil_add_shared_library(ccosil_io io)
target_sources(ccosil_io PRIVATE ${sources} PUBLIC FILE_SET HEADERS BASE_DIRS ../../include FILES ../../include/ccosil/io.h ${headers})
ccosil_use_torch(ccosil_io)
target_link_libraries(ccosil_io PUBLIC ccosil PRIVATE $<BUILD_INTERFACE:ccosil_parsers>)
# The precompiled header is compiled without this definition.
set_target_properties(ccosil_io PROPERTIES DEFINE_SYMBOL "")
