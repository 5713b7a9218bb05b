// How text is split into records, and how a file's columns map to a model's.
#include <ccosil/train/fit.h>

#include "tables.h"

namespace ccosil::testing {
namespace {

Model fit_text(const std::string& text) {
  const auto data = read_text(text);
  return fit(data.table, data.labels, {.epochs = 0});
}

}  // namespace

TEST_CASE("every record of a query file gives one row") {
  const Model model = fit_text("hue,a,b,class\nred,1.5,2,x\nblue,2.5,3,y\n");
  CHECK(has_values(read_query_text("hue,a,b\nred,1,2\n,,\nred,3,4\n", model),
                   {0, 1, 2, NAN, NAN, NAN, 0, 3, 4}));
  CHECK(has_values(read_query_text("red,,\nred,1,2\nred,3,4\n", model),
                   {0, NAN, NAN, 0, 1, 2, 0, 3, 4}));
}

TEST_CASE("a query file without a header is never read with shifted columns") {
  const Model model = fit_text("class,a,b\nx,1.5,2.5\ny,2.5,3.5\n");
  CHECK(has_values(read_query_text("x,1,2\ny,3,4\n", model), {1, 2, 3, 4}));
  CHECK(has_values(read_query_text("1,2\n3,4\n", model), {1, 2, 3, 4}));
  const Model numeric = fit_text("class,a,b\n0,1.5,2.5\n1,2.5,3.5\n");
  CHECK_ERROR(read_query_text("1,2.5,\n0,3.5,\n", numeric), "add a header");
  CHECK_ERROR(read_query_text("1.5,2.5,0\n2.5,3.5,1\n", numeric), "column 3 holds the classes");
}

TEST_CASE("a stray quote does not merge rows") {
  const auto text = make_csv("note\ta\tclass", 30, [](int i) {
    return std::format("{}\t{}.5\t{}", i == 5 ? "\"open" : i == 20 ? "close\"" : "plain", i, i % 2);
  });
  CHECK_ERROR(read_text(text), "line 7");
  CHECK(read_text(text, {.format = {.quote = io::Quote::none}}).table.row_count() == 30);
}

TEST_CASE("single quotes enclose cells") {
  const auto data =
      read_text("age,size,class\n'40-49','a,b','no'\n'50-59','c','yes'\n'40-49','c','no'\n");
  CHECK(data.table.fields()[1].categories == Texts{"a,b", "c"});
  CHECK(get_label_names(data) == Texts{"no", "yes", "no"});
}

TEST_CASE("type rows under a header do not become classes") {
  const auto text =
      make_csv("status\tage\tsurvived\ndiscrete\tcontinuous\tdiscrete\n\t\tclass", 20, [](int i) {
        return std::format("{}\t{}.5\t{}", i % 3 == 0 ? "crew" : "first", i,
                           i % 2 == 0 ? "no" : "yes");
      });
  CHECK_ERROR(read_text(text, {.label = "survived"}), "lines 2 and 3");
}

TEST_CASE("other encodings need the option, which the error names") {
  using namespace std::string_literals;
  const auto [encoding, bytes] =
      GENERATE(std::pair("windows-1252"s, "a,y\n1,\xe9\n2,b\n"s), std::pair("utf-16"s,
                                                                            "\xff\xfe"
                                                                            "a\0,\0y\0\n\0"
                                                                            "1\0,\0\xe9\0\n\0"
                                                                            "2\0,\0b\0\n\0"s));
  CHECK_ERROR(read_text(bytes), "`encoding`");
  CHECK(get_label_names(read_text(bytes, {.format = {.encoding = encoding}})) == Texts{"é", "b"});
  CHECK_ERROR(read_text(bytes, {.format = {.encoding = "runes"}}), "'runes'");
}

TEST_CASE("an unreadable file's error names the real cause") {
  using namespace std::string_literals;
  CHECK_ERROR(read_text("a,class\n1,x\n2\0,y\n"s), "NUL");
  CHECK_ERROR(read_text("\xfd"
                        "7zXZ\0\0\0\0\0"s),
              "xz");
  const TemporaryDirectory directory;
  fit_text("a,class\n1.5,x\n2.5,y\n").save(directory.path("model"));
  CHECK_ERROR(io::read_table(directory.path("model")), "it is a model");
  CHECK_THROWS_AS(io::read_table(directory.path("absent")), IoError);
}

TEST_CASE("LIBSVM files share the widest width, and their extensions are rejected by name") {
  const TemporaryDirectory directory;
  CHECK(has_values(
      io::read_tables({directory.write("a", "1 1:2\n"), directory.write("b", "2 3:4\n")}).table,
      {2, 0, 0, 0, 0, 4}));
  CHECK_ERROR(read_text("1:0.5 1:2 2:3\n-1:2 1:4\n"), "weight");
  CHECK_ERROR(read_text("1,2 1:2 2:3\n2 1:4 2:1\n"), "is a list");
}

TEST_CASE("a vector in a .npy file is one query, and a labels file may have the header 0") {
  const Model model = fit(torch::randn({6, 3}), torch::arange(6) % 2, {.epochs = 0});
  CHECK(has_values(read_query_text(make_npy_file("<f8", "(3,)", make_column({1, 2, 3})), model),
                   {1, 2, 3}));
  const TemporaryDirectory directory;
  const auto data =
      read_named_file("x.npy", make_npy_file("<f8", "(3, 1)", make_column({1, 2, 3})),
                      {.format = {.label_file = directory.write("y.csv", "0\n1\n0\n1\n")}});
  CHECK(get_label_names(data) == Texts{"1", "0", "1"});
}

TEST_CASE("a huge query cell is predicted, with a warning that names it") {
  const Model model = fit_text("a,b,class\n1.5,1,x\n2.5,2,y\n1.25,3,x\n2.75,4,y\n");
  const Table queries = read_query_text("a,b\n1.5,1\n1e20,1e300\n2.5,2\n", model);
  CHECK(model.probabilities(queries).isfinite().all().item<bool>());
  CHECK(model.validate(queries).at(0).message.contains("1e+20 in row 2"));
}

}  // namespace ccosil::testing
