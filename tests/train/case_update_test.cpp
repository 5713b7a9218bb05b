// Searching a model's cases, and adding and removing them.
#include <ccosil/core/tensors.h>
#include <ccosil/metrics/retrieval.h>
#include <ccosil/metrics/scores.h>
#include <ccosil/train/fit.h>

#include <map>
#include <random>

#include "support/common.h"

namespace ccosil::testing {
namespace {

using Texts = std::vector<std::string>;

Texts make_ids(int64_t begin, int64_t end) {
  return std::views::iota(begin, end) |
         std::views::transform([](int64_t row) { return std::format("case {}", row); }) |
         std::ranges::to<Texts>();
}

}  // namespace

TEST_CASE("search gives the nearest cases in the model's coordinates") {
  const CaseBase data = make_blobs(300, 5, 3);
  const auto queries = torch::randn({40, 5});
  for (const torch::Device device : list_devices()) {
    const Model model = fit(data.features(), data.labels(), {.device = device});
    const Neighbours neighbours = model.search(queries, 7);
    const auto [distances, rows] =
        torch::cdist(model.transform(queries, Dimensions::full).to(torch::kDouble),
                     model.transform(data.features(), Dimensions::full).to(torch::kDouble))
            .topk(7, 1, /*largest=*/false);
    CHECK(neighbours.rows.equal(rows));
    CHECK(neighbours.outcomes.equal(data.labels().take(rows)));
    CHECK(compute_max_relative_error(neighbours.distances, distances) < 1e-5);
    CHECK_ERROR(model.search(queries, 301), "300");
    CHECK_ERROR(model.search(queries, 0), "`k`");
  }
}

TEST_CASE("a model without labels searches, and does not predict") {
  const auto x = torch::randn({50, 4});
  const TemporaryDirectory directory;
  fit(x, Labels::none(50).with_ids(make_ids(0, 50))).save(directory.path("model"));
  Model model = Model::load(directory.path("model"));
  CHECK(model.get_ids(model.search(x, 1).rows) == make_ids(0, 50));
  CHECK_ERROR(model.predict(x), "labels");
  model.add_cases(x.slice(0, 0, 1) + 9, Labels::none(1).with_ids({"far"}));
  CHECK(model.get_ids(model.search(x.slice(0, 0, 1) + 8, 1).rows) == Texts{"far"});
}

TEST_CASE("after any additions and removals, search equals a scan of the remaining rows") {
  constexpr int64_t kRowCount = 400;
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  const CaseBase data = make_blobs(kRowCount, 4, 5);
  const auto queries = torch::randn({30, 4});
  const Labels labels = Labels(data.labels()).with_ids(make_ids(0, kRowCount));
  const auto first = torch::arange(150);
  Model model = fit(data.features().index_select(0, first), labels.select(first));
  auto is_stored = torch::arange(kRowCount) < 150;
  const TemporaryDirectory directory;
  for (int step = 0; step < 25; ++step) {
    const bool adds = random() % 2 == 0;
    const auto eligible = (is_stored != adds).nonzero().squeeze(1);
    const auto rows = eligible.take(
        torch::randperm(eligible.size(0)).slice(0, 0, static_cast<int64_t>(1 + (random() % 9))));
    adds ? model.add_cases(data.features().index_select(0, rows), labels.select(rows))
         : model.remove_cases(labels.select(rows).get_id_names());
    is_stored.index_fill_(0, rows, adds);
    if (step % 3 != 0) continue;
    if (step % 2 == 0) {
      model.save(directory.path("model"));
      model = Model::load(directory.path("model"));
    }
    const auto stored = is_stored.nonzero().squeeze(1);
    const auto embed = [&](const Tensor& x) {
      return model.transform(x, Dimensions::full).to(torch::kDouble);
    };
    const auto expected = stored.take(
        std::get<1>(torch::cdist(embed(queries), embed(data.features().index_select(0, stored)))
                        .topk(5, 1, /*largest=*/false)));
    const Neighbours actual = model.search(queries, 5);
    CHECK(model.get_ids(actual.rows) == Labels::none(kRowCount)
                                            .with_ids(make_ids(0, kRowCount))
                                            .select(expected.flatten())
                                            .get_id_names());
    CHECK(actual.outcomes.equal(data.labels().take(expected)));
  }
}

TEST_CASE("added classes are matched by name, and a few cases of a new class are predicted") {
  const auto centres = 6 * torch::eye(4);
  const Texts names{"b", "d", "c", "a"};
  const auto draw = [&](int64_t code, int64_t count) {
    return torch::randn({count, 4}) + centres[code];
  };
  Texts text;
  for (const auto& name : names | std::views::take(3)) text.insert(text.end(), 100, name);
  Model model = fit(torch::cat({draw(0, 100), draw(1, 100), draw(2, 100)}), text);
  const Model original = model;
  model.add_cases(draw(1, 5), Texts(5, "d"));
  model.add_cases(draw(3, 8), Texts(8, "a"));
  CHECK(model.class_names() == Texts{"a", "b", "c", "d"});
  CHECK(original.class_names() == Texts{"b", "c", "d"});
  for (const auto& [code, name] : std::views::enumerate(names))
    CHECK(std::ranges::count(model.predict_names(draw(code, 50)), name) >= 44);
  model.remove_cases(model.get_ids(torch::arange(100)));
  CHECK(model.class_names() == Texts{"a", "c", "d"});
  CHECK(model.probabilities(draw(0, 2)).size(1) == 3);
}

TEST_CASE("an update that fails changes nothing") {
  const CaseBase data = make_blobs(60, 3, 2);
  Model model = fit(data.features(), Labels(data.labels()).with_ids(make_ids(0, 60)));
  const auto expected = model.probabilities(data.features());
  const auto row = torch::randn({1, 3});
  const Labels label(make_longs({0}));
  CHECK_ERROR(model.add_cases(row, label.with_ids({"case 3"})), "'case 3' already");
  CHECK_ERROR(model.add_cases(row, label), "IDs");
  CHECK_ERROR(model.add_cases(torch::randn({1, 4}), label.with_ids({"new"})), "3");
  CHECK_ERROR(model.add_cases(row, Labels::numbers(torch::ones({1})).with_ids({"new"})), "classes");
  CHECK_ERROR(model.remove_cases({"case 1", "absent"}), "'absent'");
  CHECK_ERROR(model.remove_cases({"case 1", "case 1"}), "'case 1'");
  CHECK_ERROR(model.remove_cases(make_ids(0, 60)), "at least one case");
  CHECK_ERROR(model.replace_cases({"case 1"}, row, label.with_ids({"case 2"})), "'case 2'");
  CHECK(model.probabilities(data.features()).equal(expected));
  model.replace_cases({"case 1"}, row, label.with_ids({"case 1"}));
  CHECK(model.get_ids(model.search(row, 1).rows) == Texts{"case 1"});
}

TEST_CASE("a saved file does not give a removed case back") {
  constexpr int64_t kRowCount = 200;
  const CaseBase data = make_blobs(kRowCount, 3, 2);
  const auto x = data.features().to(torch::kDouble);
  Texts towns(kRowCount, "Leeds");
  towns[7] = "Llanfairfechan";
  std::vector<Column> columns{{"town", towns}};
  for (int64_t index = 0; index < 3; ++index)
    columns.emplace_back(std::format("x{}", index), to_vector<double>(x.select(1, index)));
  const FitOptions options{.preset = GENERATE(Preset::automatic, Preset::paper)};
  Model model = fit(Table(columns), Labels(data.labels()).with_ids(make_ids(1000, 1200)), options);
  model.remove_cases({"case 1007"});
  const TemporaryDirectory directory;
  model.save(directory.path("model"));
  const std::string bytes = directory.read("model");
  CHECK_FALSE(bytes.contains("Llanfair"));
  CHECK_FALSE(bytes.contains("case 1007"));
  for (const double cell : to_vector<double>(x[7])) {
    const auto pattern = std::bit_cast<std::array<char, sizeof(double)>>(cell);
    CHECK_FALSE(bytes.contains(std::string_view(pattern)));
  }
  const Model loaded = Model::load(directory.path("model"));
  const auto recovered = kRowCount * loaded.preprocessor().centre().slice(0, -3) -
                         loaded.index().rows().values().slice(1, 1).sum(0);
  CHECK(((recovered - x[7]) / x.std(0)).norm().item<double>() > 1);
}

TEST_CASE("retrieval scores follow their definitions") {
  const Model model = fit(make_column({0, 1, 2, 3, 4}), make_longs({0, 1, 0, 0, 1}), {.epochs = 0});
  // The hits are at the ranks 1, 3 and 4 for the first query, and 3 and 5 for the second.
  const auto scores = score_retrieval(model, make_column({-1, 2.4}), make_longs({0, 1}), 2);
  CHECK(scores.precision_at_1 == 0.5);
  CHECK(scores.recall_at_k == 0.5);
  CHECK(scores.map_at_r == Catch::Approx((1 + (2.0 / 3)) / 3 / 2));
}

}  // namespace ccosil::testing
