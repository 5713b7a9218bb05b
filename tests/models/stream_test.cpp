// A stream's scaling, categories and classes adapt to its data.
#include <ccosil/ccosil.h>
#include <ccosil/core/tensors.h>

#include "support/common.h"

namespace ccosil::testing {
namespace {

Column::Text format_labels(const Tensor& labels) { return Labels(labels).names_of(labels); }

/// The accuracy, on the last `test_count` rows, of the model after streaming the others.
double score_streamed_model(const Table& table, const Tensor& labels, int64_t test_count,
                            const StreamOptions& options = {}) {
  const int64_t count = table.row_count() - test_count;
  Stream stream(options);
  stream.predict_then_learn(table.slice(0, count), format_labels(labels.slice(0, 0, count)));
  return score(stream.model(), table.slice(count, table.row_count()), labels.slice(0, count))
      .accuracy;
}

}  // namespace

TEST_CASE("a stream rescales a column that was nearly constant at first") {
  torch::manual_seed(0);
  const auto x = torch::randn({5000, 2}, torch::kDouble);
  x.select(1, 1).slice(0, 0, 1024) *= 1e-4;
  CHECK(score_streamed_model(x, (x.select(1, 0) > 0).to(torch::kLong), 500) > 0.95);
}

TEST_CASE("a stream learns categories that arrive late") {
  torch::manual_seed(0);
  const auto labels = torch::randint(2, {4000}, torch::kLong);
  Column::Text kinds;
  for (const auto& [row, label] : std::views::enumerate(format_labels(labels)))
    kinds.push_back((row < 1100 ? "old " : "new ") + label);
  CHECK(score_streamed_model(
            Table({{"kind", kinds}, {"noise", to_vector<double>(torch::randn({4000}))}}), labels,
            500) > 0.97);
}

TEST_CASE("a stream keeps a class that has stopped arriving") {
  torch::manual_seed(0);
  const auto cases = make_blobs(3300, 4, 3, 0.5);
  const auto order =
      torch::cat({stable_argsort(cases.labels().slice(0, 0, 3000)), torch::arange(3000, 3300)});
  CHECK(score_streamed_model(cases.features().index_select(0, order), cases.labels().take(order),
                             300, {.memory = 200}) > 0.9);
}

TEST_CASE("a stream follows classes that swap") {
  torch::manual_seed(0);
  const auto x = torch::randn({4300, 2}, torch::kDouble);
  const auto labels =
      (x.select(1, 0) > 0).logical_xor(torch::arange(4300) >= 3000).to(torch::kLong);
  CHECK(score_streamed_model(x, labels, 300, {.memory = 200}) > 0.9);
}

TEST_CASE("neither a timestamp nor one outlier degrades a stream") {
  torch::manual_seed(0);
  const auto x = torch::randn({4500, 3}, torch::kDouble);
  const auto labels = (x.select(1, 0) + x.select(1, 1) > 0).to(torch::kLong);
  const double expected = score_streamed_model(x, labels, 500);
  CHECK(score_streamed_model(
            torch::cat({x, 60 * torch::arange(4500, torch::kDouble).unsqueeze(1)}, 1), labels,
            500) > expected - 0.02);
  x[40][0] = 1e6;
  CHECK(score_streamed_model(x, labels, 500) > expected - 0.02);
}

TEST_CASE("a stream gives the same result however its rows are split into calls") {
  const auto cases = make_blobs(2500, 3, 3, 2);
  const Table table(cases.features());
  const auto labels = format_labels(cases.labels());
  const auto expected = Stream({.memory = 100}).predict_then_learn(table, labels);
  Stream stream({.memory = 100});
  Column::Text actual;
  const int64_t step = GENERATE(7, 1024);
  for (int64_t begin = 0; begin < 2500; begin += step) {
    const int64_t end = std::min<int64_t>(begin + step, 2500);
    actual.append_range(stream.predict_then_learn(table.slice(begin, end),
                                                  {labels.begin() + begin, labels.begin() + end}));
    if (begin % 3 == 0) stream = Stream({}, stream.model());
  }
  CHECK(actual == expected);
  CHECK(stream.model().classifier_options().ihc.horizon == 150);
}

TEST_CASE("a wide stream's model keeps its rows out of the file's header") {
  const TemporaryDirectory directory;
  Stream stream;
  stream.predict_then_learn(torch::randn({60, 6000}), format_labels(torch::arange(60) % 2));
  stream.model().save(directory.path("model"));
  uint64_t header_size = 0;
  std::memcpy(&header_size, directory.read("model").data(), sizeof(header_size));
  CHECK(header_size < 1'000'000);
}

}  // namespace ccosil::testing
