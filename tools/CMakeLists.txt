find_package(Arrow REQUIRED)
find_package(Parquet REQUIRED)
find_package(utf8proc CONFIG REQUIRED)
find_package(FastFloat 8 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(indicators REQUIRED)
find_package(fmt REQUIRED)
# Header-only, so that it does not matter whether the headers are fmt's or those in a torch wheel.
set(fmt fmt::fmt-header-only)

# For code that does not include LibTorch.
function(ccosil_add_plain_library name)
  cmake_parse_arguments(PARSE_ARGV 1 target "" "" "SOURCES;LIBRARIES")
  add_library(${name} STATIC ${target_SOURCES})
  ccosil_compile_options(${name})
  target_include_directories(${name} PUBLIC . ../lib/include ../models/include)
  target_link_libraries(${name} PRIVATE ${target_LIBRARIES})
endfunction()

ccosil_add_plain_library(
  ccosil_formats
  SOURCES table/arff.cpp
          table/arff_syntax.cpp
          table/bytes.cpp
          table/cells.cpp
          table/column_places.cpp
          table/csv_writer.cpp
          table/delimited.cpp
          table/formats.cpp
          table/label_file.cpp
          table/label_text.cpp
          table/layout.cpp
          table/libsvm.cpp
          table/lines.cpp
          table/npy.cpp
          table/npy_header.cpp
          table/parquet.cpp
          table/records.cpp
          table/schema.cpp
          table/serial.cpp
          table/source.cpp
          table/text.cpp
          table/totals.cpp
  LIBRARIES Arrow::arrow_shared Parquet::parquet_shared FastFloat::fast_float utf8proc::utf8proc nlohmann_json::nlohmann_json ${fmt})
# Comparisons that may trap cannot be vectorised.
target_compile_options(ccosil_formats PRIVATE -fopenmp-simd -fno-trapping-math)
ccosil_add_target(ccosil_table STATIC SOURCES table/class_matrix.cpp table/dataset.cpp table/number_grid.cpp table/row_reader.cpp LIBRARIES ccosil_formats ${fmt})

ccosil_add_plain_library(ccosil_page SOURCES report/grids.cpp report/markup.cpp report/page.cpp report/plots.cpp
                         LIBRARIES ${fmt})
ccosil_add_plain_library(ccosil_terminal SOURCES cli/command.cpp cli/console.cpp cli/stop_signal.cpp cli/text_table.cpp
                         LIBRARIES CLI11::CLI11 indicators::indicators ${fmt})
target_compile_definitions(ccosil_terminal PRIVATE CCOSIL_VERSION="${PROJECT_VERSION}")
ccosil_add_target(
  ccosil_commands STATIC
  SOURCES cli/announce.cpp
          cli/apply.cpp
          cli/classifier_choice.cpp
          cli/evaluate.cpp
          cli/explain.cpp
          cli/export.cpp
          cli/file_options.cpp
          cli/fit_choice.cpp
          cli/inspect.cpp
          cli/judge.cpp
          cli/machine.cpp
          cli/matrix_output.cpp
          cli/model_input.cpp
          cli/odd_cells.cpp
          cli/output_checks.cpp
          cli/prune.cpp
          cli/reason_text.cpp
          cli/reasons.cpp
          cli/report.cpp
          cli/score.cpp
          cli/score_output.cpp
          cli/stream.cpp
          cli/stream_notices.cpp
          cli/train.cpp
          report/gather.cpp
  LIBRARIES ccosil_page ccosil_table ccosil_terminal nlohmann_json::nlohmann_json)
ccosil_add_target(ccosil_cli SOURCES cli/main.cpp cli/train_handover.cpp LIBRARIES ccosil_commands)
set_target_properties(ccosil_cli PROPERTIES OUTPUT_NAME ccosil)

find_package(MPI QUIET COMPONENTS CXX)
if(MPI_FOUND)
  ccosil_add_target(
    ccosil-mpi
    SOURCES cli/main.cpp cli/train_distributed.cpp distributed/fit.cpp distributed/shards.cpp distributed/world.cpp
    LIBRARIES ccosil_commands MPI::MPI_CXX)
  add_dependencies(ccosil_cli ccosil-mpi)
else()
  message(NOTICE "ccosil: MPI was not found, so train has no --distributed")
endif()

ccosil_add_target(demo SOURCES examples/demo.cpp LIBRARIES ccosil_table)
ccosil_add_target(train_metric SOURCES examples/train_metric.cpp)
ccosil_add_target(own_loop SOURCES examples/own_loop.cpp)
ccosil_add_target(new_similarity SOURCES examples/new_similarity.cpp)

ccosil_add_target(ccosil_reproduce STATIC SOURCES reproduce/case_study.cpp reproduce/ihc_study.cpp reproduce/table1.cpp reproduce/table1_published.cpp reproduce/wilcoxon.cpp LIBRARIES ccosil_table)
ccosil_add_target(accuracy SOURCES reproduce/accuracy_main.cpp LIBRARIES ccosil_table)
ccosil_add_target(case_study SOURCES reproduce/case_study_main.cpp LIBRARIES ccosil_reproduce)
ccosil_add_target(embeddings SOURCES reproduce/embeddings_main.cpp LIBRARIES ${fmt})
ccosil_add_target(ihc_study SOURCES reproduce/ihc_study_main.cpp LIBRARIES ccosil_reproduce)
ccosil_add_target(table1 SOURCES reproduce/table1_main.cpp LIBRARIES ccosil_reproduce)

ccosil_add_target(ccosil_bench STATIC SOURCES bench/measure.cpp bench/triplets.cpp LIBRARIES ${fmt})
ccosil_add_target(bench_api SOURCES bench/api.cpp LIBRARIES ccosil_bench ccosil_table nlohmann_json::nlohmann_json)
if(hwy_FOUND)
  ccosil_add_target(bench_cpu SOURCES bench/cpu.cpp LIBRARIES ccosil_bench hwy::hwy_contrib)
endif()
if(TARGET torch_cuda)
  ccosil_add_target(bench_gpu SOURCES bench/gpu.cpp LIBRARIES ccosil_bench)
  target_include_directories(bench_gpu PRIVATE ../lib/src)
endif()
