// Parquet, Feather and partitioned directories, whose types are declared.
#include <arrow/api.h>
#include <arrow/io/file.h>
#include <arrow/ipc/feather.h>
#include <arrow/json/from_string.h>
#include <ccosil/train/fit.h>
#include <parquet/arrow/writer.h>

#include "tables.h"

namespace ccosil::testing {
namespace {

struct ArrowColumn {
  std::string name;
  std::shared_ptr<arrow::DataType> type;
  std::string json;
};

std::shared_ptr<arrow::Table> make_arrow_table(const std::vector<ArrowColumn>& columns) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (const auto& [name, type, json] : columns) {
    fields.push_back(arrow::field(name, type));
    arrays.push_back(arrow::json::ArrayFromJSONString(type, json).ValueOrDie());
  }
  return arrow::Table::Make(arrow::schema(fields), arrays);
}

std::string write_parquet(const arrow::Table& table, const std::string& path) {
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  const auto properties = parquet::WriterProperties::Builder()
                              .enable_page_checksum()
                              ->disable_dictionary()
                              ->disable_statistics()
                              ->build();
  REQUIRE(parquet::arrow::WriteTable(
              table, arrow::default_memory_pool(),
              arrow::io::FileOutputStream::Open(path).ValueOrDie(), 1000, properties,
              parquet::ArrowWriterProperties::Builder().store_schema()->build())
              .ok());
  return path;
}

io::Dataset read_columns(std::vector<ArrowColumn> columns, const io::ReadOptions& options = {}) {
  const TemporaryDirectory directory;
  if (!std::ranges::contains(columns, "class", &ArrowColumn::name))
    columns.push_back({"class", arrow::utf8(), R"(["a", "b"])"});
  return io::read_table(
      write_parquet(*make_arrow_table(columns), directory.path("table.parquet.gzip")), options);
}

}  // namespace

TEST_CASE("Arrow's types are not inferred again") {
  const auto data = read_columns(
      {{"zip", arrow::dictionary(arrow::int8(), arrow::utf8()), R"(["90210", "10001"])"},
       {"region", arrow::utf8(), R"(["NA", null])"},
       {"at", arrow::timestamp(arrow::TimeUnit::MILLI, "Asia/Tokyo"), "[1500, null]"},
       {"on", arrow::date32(), "[1, 2]"},
       {"price", arrow::decimal128(5, 2), R"(["1.25", "2.50"])"},
       {"e", GENERATE(arrow::list(arrow::float32()), arrow::fixed_size_list(arrow::float64(), 2)),
        "[[1, 2], [3, 4]]"}});
  CHECK(get_feature_names(data) == Texts{"zip", "region", "at", "on", "price", "e[0]", "e[1]"});
  CHECK(data.table.fields()[0].categories == Texts{"10001", "90210"});
  CHECK(data.table.fields()[2].type == ColumnType::datetime);
  CHECK(has_values(data.table, {1, 0, 1.5, 86'400, 1.25, 1, 2, 0, NAN, NAN, 172'800, 2.5, 3, 4}));
}

TEST_CASE("missing markers match float32 cells and infinities") {
  CHECK(has_values(
      read_columns({{"a", arrow::float32(), "[-999.9, 1.5]"}}, {.missing = {"-999.9"}}).table,
      {NAN, 1.5}));
  const ArrowColumn infinite{"a", arrow::float64(), "[Inf, 1.5]"};
  CHECK_ERROR(read_columns({infinite}), "`missing`");
  CHECK(has_values(read_columns({infinite}, {.missing = {"inf"}}).table, {NAN, 1.5}));
}

TEST_CASE("int64 labels, groups and IDs stay exact past 2^53") {
  const std::string large = "[9007199254740992, 9007199254740993]";
  const auto data = read_columns({{"a", arrow::float64(), "[1.5, 2.5]"},
                                  {"class", arrow::int64(), large},
                                  {"g", arrow::int64(), large},
                                  {"k", arrow::int64(), large}},
                                 {.group = "g", .id = "k"});
  const Texts expected{"9007199254740992", "9007199254740993"};
  CHECK(data.labels.classes() == expected);
  CHECK(data.labels.get_id_names() == expected);
  CHECK(data.labels.groups().equal(make_longs({0, 1})));
}

TEST_CASE("a pandas index and columns of unsupported types are no features") {
  const TemporaryDirectory directory;
  const auto table =
      make_arrow_table(
          {{"a", arrow::float64(), "[1.5, 2.5]"},
           {"sample", arrow::float64(), "[0.5, 7]"},
           {"nested", arrow::struct_({arrow::field("x", arrow::int8())}), "[[1], [2]]"},
           {"blob", arrow::binary(), R"(["x", "y"])"},
           {"class", arrow::utf8(), R"(["a", "b"])"}})
          ->ReplaceSchemaMetadata(
              arrow::key_value_metadata({"pandas"}, {R"({"index_columns": ["sample"]})"}));
  const auto path = write_parquet(*table, directory.path("table"));
  CHECK(get_feature_names(io::read_table(path, {.ignore = {"blob"}})) == Texts{"a"});
  CHECK(get_feature_names(io::read_table(
            path, {.ignore = {"blob", "nested"}, .include = {"sample"}})) == Texts{"a", "sample"});
}

TEST_CASE("a pandas categorical of integers is categorical") {
  const TemporaryDirectory directory;
  const auto table =
      make_arrow_table(
          {{"code", arrow::int64(), "[7, 30]"}, {"class", arrow::utf8(), R"(["a", "b"])"}})
          ->ReplaceSchemaMetadata(arrow::key_value_metadata(
              {"pandas"},
              {R"({"columns": [{"field_name": "code", "pandas_type": "categorical"}]})"}));
  CHECK(
      io::read_table(write_parquet(*table, directory.path("table"))).table.fields()[0].categories ==
      Texts{"30", "7"});
}

TEST_CASE("a Parquet page with a flipped bit is rejected") {
  const TemporaryDirectory directory;
  write_parquet(*make_arrow_table({{"a", arrow::float64(), "[1.5, 2.5]"},
                                   {"class", arrow::utf8(), R"(["first", "second"])"}}),
                directory.path("table"));
  std::string bytes = directory.read("table");
  bytes.at(bytes.find("second")) ^= 1;
  CHECK_ERROR(read_named_file("table", bytes), "checksum");
}

TEST_CASE("Feather files and partitioned directories read as one table") {
  const TemporaryDirectory directory;
  const auto table = make_arrow_table(
      {{"a", arrow::float64(), "[1.5, 2.5]"}, {"class", arrow::utf8(), R"(["x", "y"])"}});
  REQUIRE(
      arrow::ipc::feather::WriteTable(
          *table, arrow::io::FileOutputStream::Open(directory.path("feather")).ValueOrDie().get())
          .ok());
  CHECK(has_values(io::read_table(directory.path("feather")).table, {1.5, 2.5}));
  write_parquet(*table, directory.path("parts/city=New%20York/0.parquet"));
  write_parquet(*table, directory.path("parts/city=Oslo/0.parquet"));
  directory.write("parts/_SUCCESS", "");
  const auto data = io::read_table(directory.path("parts"));
  CHECK(data.table.fields()[1].categories == Texts{"New York", "Oslo"});
  CHECK(has_values(data.table, {1.5, 0, 2.5, 0, 1.5, 1, 2.5, 1}));
}

TEST_CASE("a boolean is 0 or 1 for a model that was trained on numbers") {
  const TemporaryDirectory directory;
  const auto data = read_text("flag,class\n0,a\n1,b\n");
  const auto path = write_parquet(*make_arrow_table({{"flag", arrow::boolean(), "[true, false]"}}),
                                  directory.path("queries"));
  CHECK(has_values(io::read_queries(path, fit(data.table, data.labels, {.epochs = 0})), {1, 0}));
}

TEST_CASE("a table that was written in any format reads back the same") {
  const TemporaryDirectory directory;
  const std::string name = GENERATE("out.csv", "out.tsv", "out.parquet", "out.feather");
  const auto values = torch::randn({50, 2}, torch::kDouble);
  Texts labels;
  for (int i = 0; i < 50; ++i) labels.emplace_back(i % 2 == 0 ? "a, \"b\"" : "+");
  const auto writer = io::TableWriter::open(directory.path(name), {"class", "u", "v"});
  writer->write_rows(values, labels);
  writer->finish();
  const auto data = io::read_table(directory.path(name));
  CHECK(data.table.values().equal(values));
  CHECK(get_label_names(data) == labels);
}

}  // namespace ccosil::testing
