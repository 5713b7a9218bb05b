// What a model file must and must not hold, beyond saving and loading.
#include <ccosil/ihc/stream.h>
#include <ccosil/train/fit.h>

#include <random>

#include "serialization/safetensors.h"
#include "support/classifiers.h"

namespace ccosil::testing {
namespace {

Table make_visits() {
  Column::Text patients;
  Column::Numbers weights;
  for (int i = 0; i < 60; ++i) {
    patients.push_back(c10::str("patient-", i % 6));
    weights.push_back(71.25 + (i * 0.731));
  }
  return Table({{"weight", weights}, {"who", patients}, {"ward", Column::Numbers(60, 4711.125)}});
}

Labels make_diagnoses() {
  Column::Text names(60, "benign");
  std::fill_n(names.begin(), 25, "malignant");
  return {names, "diagnosis"};
}

bool contains_tensor_bytes(const std::string& file, const Tensor& values) {
  const auto dense = values.contiguous();
  return file.find(std::string_view(static_cast<const char*>(dense.const_data_ptr()),
                                    dense.nbytes())) != std::string::npos;
}

}  // namespace

TEST_CASE("a model without cases transforms as before, and holds no row or name") {
  const TemporaryDirectory directory;
  const Table table = make_visits();
  Model model = fit(table, make_diagnoses(),
                    {.epochs = 3, .precision = GENERATE(torch::kFloat, torch::kDouble)});
  model.notes()["private"] = "patient-1 came twice";
  model.save(directory.path("whole"));
  model.without_cases().save(directory.path("shared"));
  const std::string file = directory.read("shared");
  CHECK(contains_tensor_bytes(directory.read("whole"), table.values()[0][0]));
  for (const auto* name : {"patient-", "benign", "malignant", "cases."})
    CHECK(file.find(name) == std::string::npos);
  for (int64_t row = 0; row < table.row_count(); ++row) {
    for (const auto& cell : {table.values()[row][0], table.values()[row][2],
                             model.cases().features()[row][0], model.transform(table)[row]})
      CHECK_FALSE(contains_tensor_bytes(file, cell));
  }
  const Model shared = Model::load(directory.path("shared"));
  CHECK(shared.transform(table).equal(model.transform(table)));
  CHECK(shared.without_cases().transform(table).equal(model.transform(table)));
  CHECK(shared.matrix().equal(model.matrix()));
  CHECK_ERROR(shared.predict(table), "without its cases");
}

TEST_CASE("a model without cases does not reveal a column's only non-zero cell") {
  auto x = torch::randn({200, 2}, torch::kDouble);
  x.select(1, 1).zero_()[17] = 48213;
  const auto labels = torch::arange(200) % 2;
  Stream stream;
  stream.predict_then_learn(x.slice(0, 0, 128), Labels(labels).names_of(labels.slice(0, 0, 128)));
  const std::array models{fit(x, labels, {.epochs = 1}),
                          fit(x, labels, {.preset = Preset::paper, .epochs = 1}), stream.model()};
  const Model shared = models.at(GENERATE(0, 1, 2)).without_cases();
  const auto mean = shared.preprocessor().centre()[1].item<double>();
  const double deviation = 1 / shared.preprocessor().weight()[1].item<double>();
  for (const double estimate :
       {200 * mean, 200 * deviation / std::sqrt(199), mean + (deviation * deviation / mean)})
    CHECK_FALSE(std::abs(estimate - 48213) < 100);
}

TEST_CASE("a forged model with a valid checksum loads or is rejected, and never crashes") {
  const TemporaryDirectory directory;
  fit(make_visits(), make_diagnoses(), {.epochs = 1, .classifier = {generate_classifier_kind()}})
      .save(directory.path("model"));
  const std::string original = directory.read("model");
  const std::array<std::string, 7> numbers{"-1",   "0",  "1e300",     "9223372036854775807",
                                           "null", "[]", "2000000000"};
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same mutations in every run
  std::mt19937 random(0);
  int rejected_count = 0;
  for (int round = 0; round < 150; ++round) {
    auto contents = safetensors::parse(original);
    contents.metadata.erase("checksum");
    const auto pick_random_entry = [&](auto& map) {
      return std::next(map.begin(), static_cast<int64_t>(random() % map.size()));
    };
    std::string& text = pick_random_entry(contents.metadata)->second;
    const size_t digit = text.find_first_of("0123456789", random() % text.size());
    if (round % 3 == 0 && digit != std::string::npos)
      text.replace(digit, 1, numbers[random() % numbers.size()]);
    if (round % 3 == 1)
      pick_random_entry(contents.tensors)->second = pick_random_entry(contents.tensors)->second;
    if (round % 3 == 2) contents.tensors.erase(pick_random_entry(contents.tensors));
    std::string forged = safetensors::make_header(contents);
    for (const auto& named_entry : safetensors::list_entries_in_file_order(contents))
      forged += named_entry.second.bytes;
    try {
      const auto labels = Model::load(directory.write("forged", forged)).predict(make_visits());
      CHECK(labels.size(0) == 60);
    } catch (const Error&) {
      ++rejected_count;
    }
  }
  CHECK(rejected_count > 50);
}

TEST_CASE("a model that declares an invalid tensor shape is rejected") {
  const TemporaryDirectory directory;
  const std::string shape =
      GENERATE("[2000000000,2000000000]", "[1e30]", "[-1]", "[18446744073709551615]");
  const std::string header = R"({"x":{"dtype":"F32","data_offsets":[0,4],"shape":)" + shape + "}}";
  std::string file(8, '\0');
  file[0] = static_cast<char>(header.size());
  CHECK_ERROR(Model::load(directory.write("model", file + header + "1234")), "cannot load");
}

}  // namespace ccosil::testing
