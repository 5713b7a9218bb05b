#include <ccosil/analysis/input_validation.h>

#include "support/program.h"
#include "tables.h"

namespace ccosil::testing {

TEST_CASE("a table reads the same however it was saved") {
  const std::string text = GENERATE(
      "a,b,class\n1.5,-2,x\n3.25,4,y\n5,,x\n", "\ufeffa,b,class\r\n1.5,-2,x\r\n3.25,4,y\r\n5,NA,x",
      "a,b,class\r1.5,-2,x\r3.25,4,y\r5,?,x\r", "a;b;Class\n1,5;-2;x\n3,25;4;y\n5;#N/A;x\n",
      "a\tb\ttarget\n1.5\t-2\tx\n3.25\t4\ty\n5\t\tx\n",
      "  a    b  label\n1.5   -2  x\n3.25   4  y\n5  NaN  x  \n",
      "\"a\", \"b\", \"class\"\n\"1,5\", \"-2\", \"x\"\n\"3,25\", \"4\", \"y\"\n\"5\", \"\", "
      "\"x\"\n",
      "My data, 2027\nSecond title,,\n\na,b,class,\n1.5,-2,x,\n,,,\n3.25,4,y,\n\n5,null,x,\n",
      "a , b , class\n 1.5 , -2 , x \n+3.25,4e0,y\n5.,N/A,x\n9,9,\n",
      "a,b,class\n\"r1\",1.5,-2,x\n\"r2\",3.25,4,y\n\"r3\",5,NA,x\n",
      ",a,b,class\n0,1.5,-2,x\n1,3.25,4,y\n2,5,,x\n");
  CAPTURE(text);
  const auto data = read_text(text);
  CHECK(data.table.schema().get_feature_names() == std::vector<std::string>{"a", "b"});
  CHECK(data.table.values().nan_to_num(99).equal(
      make_column({1.5, -2, 3.25, 4, 5, 99}).view({3, 2})));
  CHECK(get_label_names(data) == std::vector<std::string>{"x", "y", "x"});
}

TEST_CASE("a file with no header keeps its first row") {
  const auto data = read_text("1.5,2.5,x\n3.5,4.5,y\n5.5,6.5,x\n");
  CHECK(data.table.row_count() == 3);
  CHECK(data.table.schema().label == "column 3");
}

TEST_CASE("quoted cells may hold delimiters, quotes and line ends") {
  const auto data = read_text("v,class\n1,\"a,\r\n\"\"b\"\"\"\n2,5\" nail\n");
  CHECK(get_label_names(data) == std::vector<std::string>{"a,\n\"b\"", "5\" nail"});
}

TEST_CASE("an ambiguous or malformed table is rejected, with the cause") {
  CHECK_ERROR(read_text(""), "no rows");
  CHECK_ERROR(read_text("a,class\n1,caf\xe9\n"), "line 2: it is not UTF-8");
  CHECK_ERROR(read_text("a;class\n1,234;x\n5,678;y\n"), "`decimal`");
  CHECK_ERROR(read_text("a,class\n1.5,x\n\n2.5,y\noops,x\n"), "line 5: 'oops' in the column 'a'");
  CHECK_ERROR(read_text("a,class\n1,x\n2,y\n3,\"x\n4,y\n"), "opens on line 4 never closes");
  CHECK_ERROR(read_text("a,a,class\n1,2,x\n"), "two columns are named 'a'");
  CHECK_ERROR(read_text("a,class,label\n1,x,p\n2,y,q\n"),
              "could be 'class', 'label'; name it with `label`");
  CHECK_ERROR(read_text("x,y,kind\n1.5,2.5,p\n3.5,4.5,q\n"), "could be 'y', 'kind'");
  CHECK_ERROR(read_text("a,target\n1,0.5\n2,0.7\n"), "`task = regression`");
  CHECK_ERROR(read_text("a,class\n1,Very Low\n2,very_low\n3,High\n"), "'Very Low' and 'very_low'");
  for (const std::string other : {"\uff43afé", "CAFÉ"})
    CHECK_ERROR(read_text("a,class\n1,café\n2," + other + "\n"), "`similar_labels = merge`");
  CHECK(read_text("a,class\n1,TRUE\n2,true\n3,False\n").labels.classes().size() == 2);
  CHECK_ERROR(read_text("a,class\n1,+1\n2,1.0\n"), "`similar_labels = merge`");
  CHECK_ERROR(read_text("0,1,2\n1.5,2.5,1\n3.5,4.5,0\n"), "`header = true`");
}

TEST_CASE("serial numbers are excluded under any name, in any order") {
  std::string text = "record,income,class\n";
  for (int i = 0; i < 101; ++i)
    text += c10::str(500 + (i * 37 % 101), ",", i * 977, ",", i % 2, "\n");
  using Names = std::vector<std::string>;
  CHECK(read_text(text).table.schema().get_feature_names() == Names{"income"});
  io::ReadOptions options;
  options.include = {"record"};
  CHECK(read_text(text, options).table.schema().get_feature_names() == Names{"record", "income"});
}

TEST_CASE("totals and units are not parsed as rows and categories") {
  CHECK_ERROR(read_text("class,a\nx,1.5\ny,2\nx,4\nTotal,7.5\n"), "line 5: it holds the totals");
  CHECK(read_text("firm,a,class\nShell,1.5,x\nBP,2,y\nShell,4,x\nTotal,3,y\n").table.row_count() ==
        4);
  const auto make_column_csv = [](int distinct, const std::string& suffix) {
    std::string text = "a,class\n";
    for (int i = 0; i < 120; ++i) text += c10::str(i % distinct, suffix, ",", i % 2, "\n");
    return text;
  };
  CHECK_ERROR(read_text(make_column_csv(GENERATE(20, 120), GENERATE(" mm", ".5kg"))),
              "without units");
  CHECK(read_text(make_column_csv(3, " months")).table.fields()[0].is_categorical());
  CHECK(read_text(make_column_csv(20, "th")).table.fields()[0].is_categorical());
}

TEST_CASE("a label of many numbers gets a warning, and one of text is no regression") {
  std::string text = "a,class\n";
  for (int i = 0; i < 120; ++i) text += c10::str(i, ".5,", i % 40, "\n");
  const auto data = read_text(text);
  CHECK(validate_training_data(data.table, data.labels).at(0).option == "task = regression");
  io::ReadOptions options;
  options.task = Task::regression;
  CHECK_ERROR(read_text("a,class\n1,x\n2,y\n", options), "holds no numbers");
}

TEST_CASE("options resolve ambiguous input") {
  io::ReadOptions options;
  options.label = "3";
  options.missing = {"-999", "oops"};
  options.categorical = {"zip"};
  options.similar_labels = SimilarLabels::merge;
  const auto data =
      read_text("a,zip,kind\n1.5,007,Low\n-999.0,7,low\noops,7,low\n2.5,007,high\n", options);
  CHECK(data.table.values().select(1, 0).isnan().sum().item<int64_t>() == 2);
  CHECK(data.table.fields()[1].categories == std::vector<std::string>{"007", "7"});
  CHECK(get_label_names(data) == std::vector<std::string>{"low", "low", "low", "high"});
}

TEST_CASE("an accent is the same however it is encoded, and a category's case gets a warning") {
  const auto data = read_text("the\u0301,class\ncafé,né\ncafe\u0301,ne\u0301\nCafé,né\ncafé,x\n");
  CHECK(data.table.schema().get_feature_names() == std::vector<std::string>{"thé"});
  CHECK(data.table.fields()[0].categories == std::vector<std::string>{"Café", "café"});
  CHECK(get_label_names(data) == std::vector<std::string>{"né", "né", "né", "x"});
  CHECK(has_warning(validate_training_data(data.table, data.labels),
                    WarningCode::similar_categories));
}

TEST_CASE("long files keep every cell, whatever their first rows suggest of their size") {
  const TemporaryDirectory directory;
  const int64_t count = 40'000;
  std::vector<std::string> paths;
  for (const int64_t file : {0, 1}) {
    std::string text = file == 0 ? "class,a,kind,b\n" : "b,kind,class,a\n";
    for (int64_t i = file * count; i < (file + 1) * count; ++i) {
      const std::string a = c10::str(i, i < count / 2 ? ".500000000000000000000000" : ".5");
      const std::string b = i % 1000 == 999 ? "-999.0" : std::to_string(-i - 1000);
      text += file == 0 ? c10::str(i % 2, ",", a, ",k", i % 3, ",", b, "\n")
                        : c10::str(b, ",k", i % 3, ",", i % 2, ",", a, "\n");
    }
    paths.push_back(directory.write(c10::str(file, ".csv"), text));
  }
  io::ReadOptions options;
  options.missing = {"-999"};
  options.include = {"b"};
  const auto data = io::read_tables(paths, options);
  const auto i = torch::arange(2 * count, torch::kDouble);
  CHECK(data.table.values().nan_to_num(7).equal(
      torch::stack({i + 0.5, i % 3, (-i - 1000).masked_fill(i % 1000 == 999, 7)}, 1)));
  CHECK(data.labels.values().equal(torch::arange(2 * count) % 2));
}

TEST_CASE("identifiers and groups are no features") {
  std::string text = "PassengerId,name,malic_acid,patient,class\n";
  for (int i = 0; i < 30; ++i)
    text += c10::str(i, ",name", i, ",", i, ",p", i / 3, ",", i % 2, "\n");
  io::ReadOptions options;
  options.group = "patient";
  const auto data = read_text(text, options);
  CHECK(data.table.schema().get_feature_names() == std::vector<std::string>{"malic_acid"});
  CHECK(data.warnings.size() == 2);
  CHECK(data.labels.groups().equal(torch::arange(30).floor_divide(3)));
}

}  // namespace ccosil::testing
