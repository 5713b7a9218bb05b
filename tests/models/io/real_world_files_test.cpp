// Public files, unmodified.

#include "support/program.h"

namespace ccosil::testing {

TEST_CASE("real-world files give the expected rows, classes and accuracy") {
  struct File {
    std::vector<std::string> arguments;
    int rows;
    int features;
    size_t classes;
    double accuracy;
  };
  const std::vector<File> files{
      {{"wine.data"}, 178, 13, 3, 0.95},
      {{"wdbc.data", "--ignore", "1"}, 569, 30, 2, 0.95},
      {{"seeds_dataset.txt"}, 210, 7, 3, 0.9},
      {{"ecoli.data"}, 336, 7, 8, 0.8},
      {{"breast-cancer-wisconsin.data", "--ignore", "1", "--label", "11"}, 699, 9, 2, 0.95},
      {{"winequality-red.csv"}, 1599, 11, 6, 0.56},
      {{"Iris.csv"}, 150, 4, 3, 0.93},
      {{"data.csv"}, 569, 30, 2, 0.95},
      {{"penguins.csv", "--label", "species"}, 344, 7, 3, 0.97},
      {{"titanic.csv", "--label", "Survived"}, 891, 7, 2, 0.78},
      {{"Heart.csv", "--label", "AHD"}, 303, 13, 2, 0.78},
      {{"credit-g.arff"}, 1000, 20, 2, 0.72},
      {{"heart_scale"}, 270, 13, 2, 0.78},
      {{"user_original_labels.csv", "--merge-labels"}, 403, 5, 4, 0.92}};
  const File& file = files.at(GENERATE_COPY(range(size_t{0}, files.size())));
  CAPTURE(file.arguments);
  const auto run = [&](std::vector<std::string> arguments) {
    arguments.push_back(get_external_data_path("wild/" + file.arguments[0]));
    arguments.insert(arguments.end(), file.arguments.begin() + 1, file.arguments.end());
    return run_cli_json(arguments);
  };
  const auto summary = run({"inspect"});
  CHECK(summary["rows"] == file.rows);
  CHECK(summary["features"] == file.features);
  CHECK(summary["classes"].size() == file.classes);
  CHECK(run({"evaluate", "--folds", "3"})["results"][0]["accuracy"] > file.accuracy);
}

}  // namespace ccosil::testing
