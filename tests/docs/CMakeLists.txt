find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Builds the C++ blocks of some Markdown pages as the program `name`, and adds a test that runs it
# and the pages' shell blocks.
function(ccosil_add_example_test name description)
  set(script "${CMAKE_CURRENT_SOURCE_DIR}/examples.py")
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
  file(GLOB pages CONFIGURE_DEPENDS ${ARGN})
  add_custom_command(OUTPUT "${source}" COMMAND Python3::Interpreter "${script}" extract "${source}" ${pages}
                     DEPENDS "${script}" ${pages} VERBATIM)
  ccosil_add_target(${name} SOURCES "${source}" LIBRARIES ccosil::io)
  # A snippet may end by naming a result.
  set_source_files_properties("${source}" PROPERTIES COMPILE_OPTIONS "-Wno-unused-variable;-Wno-unused-but-set-variable;-Wno-unused-parameter")
  add_test(NAME "${description}" COMMAND Python3::Interpreter "${script}" run "$<TARGET_FILE:${name}>" ${pages})
  set_tests_properties("${description}" PROPERTIES ${single_threaded} COST 3)
endfunction()

ccosil_add_example_test(doc_snippets "the docs' commands and C++ snippets run" "${PROJECT_SOURCE_DIR}/README.md"
                        "${PROJECT_SOURCE_DIR}/docs/*.md")
# The code blocks of the released docs, which must keep working unchanged.
ccosil_add_example_test(released_snippets "the released docs' commands and C++ snippets run" released/*.md)
