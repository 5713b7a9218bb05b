// Reads a table of numbers, categories and dates, learns a metric, and uses it.
#include <ccosil/ccosil.h>
#include <ccosil/io.h>

#include <iostream>

int main(int argc, char** argv) try {
  ccosil::require(argc == 3, "usage: from_csv TABLE MODEL");
  const auto data = ccosil::io::read_table(argv[1]);
  ccosil::fit(data.table, data.labels).save(argv[2]);
  const auto model = ccosil::Model::load(argv[2]);
  const auto queries = ccosil::io::read_queries(argv[1], model);
  std::cout << "first prediction: " << model.predict_names(queries).front() << "\nM:\n"
            << model.matrix() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
