#include <ccosil/data/labels.h>
#include <ccosil/encoders/preprocessor.h>
#include <ccosil/train/fit.h>

#include "support/common.h"

namespace ccosil::testing {
namespace {

using Numbers = Column::Numbers;
using Text = Column::Text;

Table make_fruit_table() {
  return Table({{"size", Numbers{1, 3, NAN, 2}}, {"colour", Text{"red", "green", "red", ""}}});
}

}  // namespace

TEST_CASE("standard scaling uses the population deviation, in any units") {
  const auto x = torch::randn({300, 3}, torch::kDouble);
  const auto expected = (x - x.mean(0)) / x.std(0, /*unbiased=*/false);
  for (const auto& rows : {x, x * 1e200, x * 1e-200, x + 1e6}) {
    CHECK(compute_max_relative_error(Preprocessor(rows).transform(rows, torch::kDouble), expected) <
          1e-9);
  }
  const auto ranged = Preprocessor(x, Scaling::range).transform(x);
  CHECK(ranged.amin(0).equal(-torch::ones({3})));
  CHECK(ranged.amax(0).equal(torch::ones({3})));
  CHECK(compute_max_relative_error(Preprocessor(x, Scaling::none).transform(x, torch::kDouble),
                                   x - x.mean(0)) < 1e-12);
}

TEST_CASE("a column that is constant up to rounding gets the weight 0") {
  const Preprocessor preprocessor(
      Table({{"a", Numbers{0.1 + 0.2, 0.3, 0.3}}, {"b", Numbers{1, 2, 3}}}));
  CHECK(preprocessor.transform(make_column({99, 2}).t()).equal(torch::zeros({1, 2})));
}

TEST_CASE("text is one-hot coded, and what is missing or new becomes the mean") {
  const Preprocessor preprocessor(make_fruit_table());
  CHECK(preprocessor.feature_names() == Text{"size", "colour=green", "colour=red"});
  const Table later({{"COLOUR", Text{"blue", "red", ""}},
                     {"extra", Numbers{0, 0, 0}},
                     {"size", Numbers{2, NAN, 3}}});
  const double third = 1.0 / 3;
  CHECK(compute_max_relative_error(
            preprocessor.transform(later),
            make_column({0, 0, 0, 0, -third, third, std::sqrt(1.5), 0, 0}).view({3, 3})) < 1e-7);
  const Warnings warnings =
      fit(make_fruit_table(), make_longs({0, 1, 0, 1}), {.epochs = 0}).validate(later);
  CHECK(warnings.back().code == WarningCode::unknown_categories);
  CHECK(warnings.back().message.contains("'blue'"));
}

TEST_CASE("a category matches a variant spelling if the match is unique") {
  const auto rows = [](Text cells) { return Table({{"kind", std::move(cells)}}); };
  const Table known = rows({"True", "very low", "2", "007", "aB", "ab"});
  const Model model = fit(known, make_longs({0, 1, 0, 1, 0, 1}), {.epochs = 0});
  const auto expected = model.transform(rows({"True", "very low", "2", "", "aB", "ab", ""}));
  const Table respelled = rows({"TRUE", "Very_Low", "2.0", "7", "aB", "ab", "AB"});
  CHECK(model.transform(respelled).equal(expected));
  const Preprocessor others(rows({"False", "True", "2020-05-30"}));
  CHECK(others.transform(rows({"0", "1", "2020-05-30 00:00:00.000000", "2020-05-30 00:00:01"}))
            .equal(others.transform(rows({"False", "True", "2020-05-30", ""}))));
  CHECK(model.without_cases().transform(respelled).equal(expected));
}

TEST_CASE("a missing cell in an indicator column encodes as 0") {
  const Table indicators({{"member", Text{"x", "", "", "x"}},
                          {"paid", Numbers{NAN, 25, 25, 25}},
                          {"zero", Numbers{0, 0, NAN, 0}}});
  const Preprocessor preprocessor(indicators);
  const auto features = preprocessor.transform(indicators);
  CHECK(features.select(1, 0).equal(torch::tensor({0.5F, -0.5F, -0.5F, 0.5F})));
  CHECK(features.narrow(1, 1, 1).equal(
      Preprocessor(make_column({0, 1, 1, 1})).transform(make_column({0, 1, 1, 1}))));
  CHECK_FALSE(is_indicator_column(indicators.select(make_longs({0, 1})), 1));
  CHECK(features.select(1, 2).equal(torch::zeros({4})));
}

TEST_CASE("a model returns its training cells exactly") {
  const Table table({{"size", Numbers{1.7e9 + 0.001, 3, NAN, 2}},
                     {"colour", Text{"red", "green", "red", ""}},
                     {"year", Numbers{1999, 1999, 1999, 1999}}});
  const Table rows = fit(table, make_longs({0, 1, 0, 1}), {.preset = Preset::paper, .epochs = 0})
                         .training_rows(torch::arange(4));
  CHECK(rows.values().nan_to_num(-1).equal(table.values().nan_to_num(-1)));
  CHECK(rows.column(1).cells == table.column(1).cells);
  CHECK_ERROR(rows.column(3), "no column 3");
}

TEST_CASE("categories that differ in their digits are never matched") {
  const auto make_table = [](Text cells) { return Table({{"kind", std::move(cells)}}); };
  const Preprocessor preprocessor(make_table({"rack_1_12", "3.1", "other"}));
  CHECK(preprocessor.align(make_table({"rack_11_2", "3.10"})).values().isnan().all().item<bool>());
}

TEST_CASE("rare categories are pooled, so that a high cardinality is no error") {
  Text shops;
  for (int i = 0; i < 3000; ++i) shops.push_back(std::format("shop {}", i % 2 == 0 ? i % 20 : i));
  const Table table({{"shop", shops}});
  const Model model = fit(table, torch::arange(3000) % 2, {.epochs = 1});
  CHECK(model.preprocessor().feature_count() == 11);
  CHECK(model.predict(table).equal(torch::arange(3000) % 2));
}

TEST_CASE("categories come from the fitted rows alone") {
  CHECK(Preprocessor(make_fruit_table().select(make_longs({0, 2}))).feature_names() ==
        Text{"size", "colour=red"});
}

TEST_CASE("tables concatenate across different categories") {
  const Table joined =
      concatenate({make_fruit_table(), Table({{"size", Numbers{7}}, {"colour", Text{"blue"}}})});
  CHECK(joined.fields()[1].categories == Text{"blue", "green", "red"});
  CHECK(joined.values().select(1, 1).nan_to_num(-1).equal(make_column({2, 1, 2, -1, 0}).squeeze()));
}

TEST_CASE("mismatched tables are rejected with the column's name") {
  const Preprocessor preprocessor(make_fruit_table());
  CHECK_ERROR(preprocessor.transform(Table({{"size", Numbers{1}}})),
              "'colour', which the model uses, is missing");
  CHECK_ERROR(preprocessor.transform(Table({{"weight", Numbers{1}}})),
              "the columns 'size', 'colour', which the model uses, are missing");
  CHECK_ERROR(preprocessor.transform(torch::ones({1, 2})), "'colour' must hold text");
  CHECK_ERROR(preprocessor.transform(torch::ones({1, 3})), "2 features, not 3");
  CHECK_ERROR(Table(make_column({1, NAN})), "x[1][0] is NaN");
  CHECK_ERROR(Table({{"a", Numbers{1}}, {"a", Numbers{2}}}), "two columns");
  CHECK_ERROR(Table({{"a", Numbers{1}}, {"b", Numbers{2, 3}}}), "has 2 cells");
}

TEST_CASE("text labels keep their spelling, and sort as numbers if they can") {
  const Text given = GENERATE(Text{"b", "a", "b"}, Text{"10", "-1", "10"}, Text{"010", "9", "010"});
  const Labels labels(given);
  CHECK(labels.names_of(labels.values()) == given);
  CHECK((labels.values()[1] < labels.values()[0]).item<bool>());
  CHECK(Labels(Text{"10", "-1"}).values().equal(make_longs({10, -1})));
}

}  // namespace ccosil::testing
