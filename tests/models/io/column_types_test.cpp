// The types and roles that columns of text get.
#include <ccosil/data/datetime.h>
#include <ccosil/train/fit.h>

#include "tables.h"

namespace ccosil::testing {

TEST_CASE("a datetime is seconds since the epoch, however it is written") {
  const std::string cell = GENERATE(
      "2024-03-25 14:30:00", "2024-03-25T14:30Z", "2024-03-25T15:30:00+01:00", "25.03.2024 14:30",
      "3/25/2024 2:30 PM", "25/03/2024 14:30:00", "25 Mar 2024 14:30", "\"March 25, 2024 2:30 pm\"",
      "2024-03-25 10:30:00 America/New_York", "\"Mon, 25 Mar 2024 14:30:00 GMT\"",
      "20240325T143000Z", "\"2024-03-25 14:30:00,000 +0000 UTC\"");
  CAPTURE(cell);
  const auto data = read_text("when,class\n" + cell + ",a\n,b\n");
  CHECK(data.table.fields()[0].type == ColumnType::datetime);
  CHECK(has_values(data.table, {1'711'377'000, NAN}));
}

TEST_CASE("a month is its first day") {
  CHECK(std::get<Texts>(read_text("when,class\n2024-03,a\nApr 2024,b\n").table.column(0).cells) ==
        Texts{"2024-03-01", "2024-04-01"});
}

TEST_CASE("formatting and parsing a datetime gives the same second") {
  torch::manual_seed(0);
  const auto seconds = torch::randint(-2'000'000'000, 4'000'000'000, {500}, torch::kDouble);
  for (const double value : std::span(seconds.const_data_ptr<double>(), 500))
    CHECK(parse_datetime(format_datetime(value)) == value);
}

TEST_CASE("an ambiguous day and month need date_format, which the model keeps") {
  const std::string text = "when,class\n01/02/2024,a\n03/04/2024,b\n";
  CHECK_ERROR(read_text(text), "`date_format`");
  CHECK(std::get<Texts>(
            read_text(text, {.date_format = {"when=month-first"}}).table.column(0).cells) ==
        Texts{"2024-01-02", "2024-03-04"});
  const auto data = read_text(text, {.date_format = {"day-first"}});
  const Model model = fit(data.table, data.labels, {.epochs = 0});
  CHECK(std::get<Texts>(read_query_text("when\n05/06/2024\n2024-06-07\n", model).column(0).cells) ==
        Texts{"2024-06-05", "2024-06-07"});
  CHECK(read_text("when,class\n20240201,a\n20240403,b\n", {.date_format = {"when=%Y%m%d"}})
            .table.values()
            .equal(data.table.values()));
}

TEST_CASE("unique dates are a feature") {
  const auto data = read_text(make_csv("when,class", 200, [](int i) {
    const int day = i * 37 % 200;
    return std::format("{},{}", format_datetime(1.7e9 + (86'400.0 * day)),
                       day < 120 ? "before" : "after");
  }));
  CHECK((fit(data.table, data.labels).predict(data.table) == data.labels.values())
            .sum()
            .item<int64_t>() >= 194);
}

TEST_CASE("a column of consecutive integers that predicts the label needs include or ignore") {
  const auto text = make_csv("year,noise,class", 120, [](int i) {
    return std::format("{},{},{}", 1901 + i, std::sin(i), i < 70 ? "a" : "b");
  });
  CHECK_ERROR(read_text(text), "`include`");
  CHECK(get_feature_names(read_text(text, {.include = {"year"}})) == Texts{"year", "noise"});
  CHECK(get_feature_names(read_text(text, {.ignore = {"year"}})) == Texts{"noise"});
}

TEST_CASE("a row number with a blank or a repeat is no feature") {
  const std::string damaged = GENERATE("", "7");
  const auto make_text = [&](int period) {
    return make_csv("record,noise,class", 200, [&](int i) {
      return std::format("{},{},{}", i == 90 ? damaged : std::to_string(i), std::sin(i),
                         i / period % 2);
    });
  };
  CHECK(get_feature_names(read_text(make_text(1))) == Texts{"noise"});
  CHECK_ERROR(read_text(make_text(100)), "`ignore`");
}

TEST_CASE("a repeated identifier is the group, not a feature") {
  const auto data = read_text(make_csv("patient_id,x,class", 200, [](int i) {
    return std::format("{},{},{}", 1000 + (i / 5), std::sin(i), i / 5 % 2);
  }));
  CHECK(get_feature_names(data) == Texts{"x"});
  CHECK(data.labels.groups().equal(torch::arange(200).floor_divide(5)));
  CHECK(has_warning(data.warnings, WarningCode::grouped_rows));
}

TEST_CASE("codes with leading zeros and declared strings are categories") {
  const std::string text = "zip,class\n02429,a\n90210,b\n02429,a\n";
  CHECK(read_text(text).table.fields()[0].categories == Texts{"02429", "90210"});
  CHECK(has_values(read_text(text, {.numeric = {"zip"}}).table, {2429, 90210, 2429}));
  CHECK(read_text("@relation t\n@attribute zip string\n@attribute class {a,b}\n@data\n1,a\n2,b\n")
            .table.fields()[0]
            .categories == Texts{"1", "2"});
}

TEST_CASE("formatted numbers are numbers, unless their separator is ambiguous") {
  const std::string text =
      GENERATE("a,class\n\"3,148.75\",x\n-2.5,y\n", "a,class\n\"$3,148.75\",x\n-$2.50,y\n",
               "a,class\n3148.75%,x\n\u22122.5%,y\n", "a;class\n3.148,75 €;x\n-2,50 €;y\n",
               "a,class\n\"3,148.75\",x\n(2.50),y\n", "a,class\n3148.75,x\n2.5-,y\n");
  CAPTURE(text);
  CHECK(has_values(read_text(text).table, {3148.75, -2.5}));
  const std::string ambiguous = "a;class\n804;x\n1.827;y\n";
  CHECK_ERROR(read_text(ambiguous), "`decimal`");
  CHECK(has_values(read_text(ambiguous, {.format = {.decimal = ','}}).table, {804, 1827}));
  CHECK_ERROR(read_text("a,class\n$1.50,x\n$2.50,x\n€2.50,y\n"), "'€2.50'");
}

TEST_CASE("amounts with a currency code are rejected, not excluded as text") {
  CHECK_ERROR(
      read_text(make_csv("price,x,class", 40,
                         [](int i) { return std::format("USD {}.50,{}.5,{}", i, i, i % 2); })),
      "without units");
}

TEST_CASE("a no-break space in a category is a space") {
  const auto data = read_text("city,class\nNew York,a\nNew\u00a0York,a\nOslo,b\n");
  CHECK(has_values(data.table, {0, 0, 1}));
  const Model model = fit(data.table, data.labels, {.epochs = 0});
  CHECK(model.validate(read_query_text("city\nNew\u00a0York\n", model)).empty());
}

TEST_CASE("a missing marker never deletes a class silently") {
  const std::string text = "a,class\n1.5,1\n-1,-1\n2.5,1\n3.5,-1\n";
  CHECK_ERROR(read_text(text, {.missing = {"-1"}}), "COLUMN=VALUE");
  const auto data = read_text(text, {.missing = {"a=-1"}});
  CHECK(has_values(data.table, {1.5, NAN, 2.5, 3.5}));
  CHECK(data.labels.classes() == Texts{"-1", "1"});
  const std::string regions = "a,class\n1.5,EU\n2.5,NA\n3.5,AS\n";
  CHECK_ERROR(read_text(regions), "could be a class or a missing value");
  CHECK(read_text(regions, {.categorical = {"class"}}).labels.classes() == Texts{"AS", "EU", "NA"});
  CHECK(read_text(regions, {.missing = {"class=NA"}}).labels.classes() == Texts{"AS", "EU"});
  const auto declared = read_text(
      "@relation t\n@attribute r {NA,EU}\n@attribute class {NA,EU}\n@data\nNA,NA\nEU,EU\n?,EU\n");
  CHECK(has_values(declared.table, {1, 0, NAN}));
  CHECK(get_label_names(declared) == Texts{"NA", "EU", "EU"});
}

TEST_CASE("a bracketed list is a vector column") {
  const auto data = read_text(GENERATE("e,class\n\"[0.5, -1, 2]\",a\n,b\n\"[3,4,5e0]\",b\n",
                                       "e,class\n[ 0.5 -1.  2. ],a\n,b\n[3 4 5],b\n"));
  CHECK(get_feature_names(data) == Texts{"e[0]", "e[1]", "e[2]"});
  CHECK(has_values(data.table, {0.5, -1, 2, NAN, NAN, NAN, 3, 4, 5}));
  CHECK_ERROR(read_text("e,class\n[1 2],a\n[3 4],a\n[1 2 3],b\n"), "line 4");
}

TEST_CASE("declared classes may be fractions, similar spellings or single rows") {
  const std::string grades = "a,class\n1,0.5\n2,1.5\n3,2.5\n";
  CHECK_ERROR(read_text(grades), "`task = classification`");
  CHECK(read_text(grades, {.task = Task::classification}).labels.classes() ==
        Texts{"0.5", "1.5", "2.5"});
  CHECK(
      read_text("@relation t\n@attribute a real\n@attribute class {hAd,had}\n@data\n1,hAd\n2,had\n")
          .labels.classes() == Texts{"hAd", "had"});
  const auto rare = make_csv(
      "a,class", 130, [](int i) { return std::format("{}.5,c{}", i, i < 50 ? i : 50 + (i / 2)); });
  CHECK(read_text(rare, {.task = Task::classification}).labels.classes().size() == 90);
}

TEST_CASE("an ID column is kept exactly, and is no feature") {
  const auto data =
      read_text("key,a,class\n007,1.5,x\n9007199254740993,2.5,y\nNA,3.5,y\n", {.id = "key"});
  CHECK(get_feature_names(data) == Texts{"a"});
  CHECK(data.labels.get_id_names() == Texts{"007", "9007199254740993", "NA"});
  CHECK_ERROR(read_text("key,a,class\n1,1.5,x\n1,2.5,y\n", {.id = "key"}), "'1'");
}

}  // namespace ccosil::testing
