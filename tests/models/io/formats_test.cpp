// ARFF, LIBSVM and .npy, and the parsers under random mutation.
#include <fstream>
#include <random>

#include "fuzz/targets.h"
#include "support/program.h"
#include "tables.h"

namespace ccosil::testing {
namespace {

std::filesystem::path get_seed_directory() {
  return std::filesystem::path(CCOSIL_SOURCE) / "tests/fuzz/seeds";
}

}  // namespace

TEST_CASE("ARFF reads the same dense, sparse, and under any name") {
  const std::string header =
      "% caf\xe9\r\n@RELATION t\n\n@Attribute 'leaf size' REAL [0,9]\n@attribute soil{1, 2,'wet, "
      "\\'dark\\''}\n"
      "@attribute\tclass {fern,\"tree moss\"} % last\n@DATA\n";
  const std::string rows =
      GENERATE("1.5,1,fern\n% between\n?, 'wet, \\'dark\\'' ,'tree moss'\n\n0\t2\tfern % late",
               "{0 1.5}\n{0 ?, 1 \"wet, 'dark'\", 2 'tree moss'}\n{1 2}\n");
  const auto data = read_named_file(GENERATE("t.arff", "t.txt"), header + rows);
  CHECK(data.table.schema().get_feature_names() == Texts{"leaf size", "soil"});
  CHECK(data.table.fields()[1].categories == Texts{"1", "2", "wet, 'dark'"});
  CHECK(data.table.values().nan_to_num(99).equal(make_column({1.5, 0, 99, 2, 0, 1}).view({3, 2})));
  CHECK(get_label_names(data) == Texts{"fern", "tree moss", "fern"});
}

TEST_CASE("malformed ARFF is rejected with its line number") {
  const auto read = [](const std::string& rows) {
    return read_named_file(
        "t.arff", "@relation t\n@attribute a numeric\n@attribute class {x,y}\n@data\n1,x\n" + rows);
  };
  CHECK_ERROR(read("2,z"), "line 6: 'z' is not among the declared values");
  CHECK_ERROR(read("two,y"), "'two' is not a number");
  CHECK_ERROR(read("2"), "has 1 values");
  CHECK_ERROR(read("2,y,3"), "more values");
  CHECK_ERROR(read(",y"), "write ?");
  CHECK_ERROR(read("2,y,{5}"), "weight");
  CHECK_ERROR(read("{1 y, 0 2}"), "higher than the one before");
  CHECK_ERROR(read("2,'y"), "never closes");
  CHECK_ERROR(read_named_file("t.arff", "@attribute bag relational\n"),
              "line 1: the attribute 'bag'");
  CHECK_ERROR(read_named_file("t.arff", "@attribute a real\n"), "no @data");
}

TEST_CASE("LIBSVM reads omitted cells as zeros, from index 0 or 1") {
  const std::string text =
      GENERATE("+1 1:0.5 3:-2 \n-1 2:4\n+1\n",
               "# made by hand\r\n+1 qid:1 2:-2 0:.5\r\n\r\n-1\t1:4 # x\r\n+1 0:0");
  const auto data = read_named_file("sparse", text);
  CHECK(data.table.values().equal(make_column({0.5, 0, -2, 0, 4, 0, 0, 0, 0}).view({3, 3})));
  CHECK(get_label_names(data) == Texts{"+1", "-1", "+1"});
  CHECK_ERROR(read_named_file("sparse", "1 1:2\n2 1:3\n1 1:x\n"), "line 3: '1:x'");
  CHECK_ERROR(read_named_file("sparse", "1 1:2\n2 1:3 1:4\n"), "index 1 twice");
  CHECK(read_named_file("times.csv", "when,class\nMon 12:30,x\nMon 12:30,y\n")
            .table.schema()
            .get_feature_names() == Texts{"when"});
}

TEST_CASE("predict gives LIBSVM rows the model's width") {
  const TemporaryDirectory directory;
  const auto model = directory.path("model");
  run_cli_ok(
      {"train", directory.write("train", "a 1:1\na 1:1.2\nb 2:1\nb 2:1.2 3:0.1\n"), "-o", model});
  CHECK(run_cli_ok({"predict", model, directory.write("narrow", "b 1:1\n")}).out ==
        "prediction\na\n");
  const auto wide = run_cli_ok({"predict", model, directory.write("wide", "2:1 9:5\n")});
  CHECK(wide.out == "prediction\nb\n");
  CHECK(wide.errors.find("ignored 1 value") != std::string::npos);
  const auto zero_based = run_cli_ok({"predict", model, directory.write("zero", "a 0:1 1:1\n")});
  CHECK(zero_based.out == "prediction\na\n");
  CHECK(zero_based.errors.contains("ignored 1 value"));
}

TEST_CASE("arrays that NumPy wrote read the same in every type and order") {
  io::ReadOptions options;
  options.label = "1";
  const auto read = [&](const char* name) {
    return io::read_table(get_seed_directory() / "npy" / name, options);
  };
  for (const auto* name : {"float32.npy", "fortran.npy", "half.npy"}) {
    CHECK(read(name).table.values().equal(make_column({1.5, -2, 3.25, 4, 5, 6}).view({3, 2})));
    CHECK(get_label_names(read(name)) == Texts{"0", "1", "0"});
  }
  CHECK(read("whole.npy").table.values().equal(make_column({1, -2, 3, 4, 5, 6}).view({3, 2})));
  CHECK(get_label_names(read("text.npy")) == Texts{"é", "b", "é"});
}

TEST_CASE("an array takes its labels from another file") {
  const TemporaryDirectory directory;
  const auto x =
      directory.write("x.npy", make_npy_file("<f8", "(4, 1)", make_column({0, 1, 8, 9})));
  const auto labels =
      GENERATE(0, 1) == 0
          ? directory.write("y.npy", make_npy_file("<i8", "(4,)", make_longs({7, 7, -1, -1})))
          : directory.write("y.txt", GENERATE("7\n7\n-1\n-1",
                                              "\ufeffkind\r\n7\r\n\"7\"\r\n-1,\r\n -1\r\n\r\n"));
  const auto model = directory.path("model");
  run_cli_ok({"train", x, "--labels-file", labels, "-o", model});
  CHECK(run_cli_ok({"predict", model, x}).out == "prediction\n7\n7\n-1\n-1\n");
  CHECK(run_cli_ok({"stream", x, "--labels-file", labels}).lines().size() == 5);
  check_command_fails(run_cli({"train", x, "--labels-file", labels, "-o", labels}),
                      "also an input");
}

TEST_CASE("a malformed array, or one without labels, is rejected") {
  const TemporaryDirectory directory;
  const auto values = make_column({0, 1, 8, 9});
  const auto read = [&](const std::string& array, const std::string& labels) {
    io::ReadOptions options;
    options.format.label_file = directory.write("y.txt", labels);
    return read_named_file("x.npy", array, options);
  };
  const std::string valid_file = make_npy_file("<f8", "(4, 1)", values);
  CHECK_ERROR(read_named_file("x.npy", valid_file), "`label_file`");
  CHECK_ERROR(read(valid_file, "a\na\nb\n"), "has 3 labels");
  CHECK_ERROR(read(valid_file, "a\na\nb\nb\nb\n"), "has 5 labels");
  CHECK_ERROR(read(valid_file, "0,a\n1,a\n2,b\n3,b\n"), "more than one label");
  CHECK_ERROR(read(valid_file + valid_file, "a\na\nb\nb\n"), "one array");
  CHECK_ERROR(read(make_npy_file("<f8", "(9000000000000, 1)", values), ""), "truncated");
  CHECK_ERROR(read(make_npy_file("<f8", "(1, 9000000000000)", values), ""), "limit");
  CHECK_ERROR(read(make_npy_file("<f8", "(2, 2, 1)", values), ""), "reshape");
  CHECK_ERROR(read(make_npy_file("|O", "(4,)", values), ""), "Python objects");
  CHECK_ERROR(read(make_npy_file("<b8", "(4, 1)", values), ""), "neither a number nor text");
}

TEST_CASE("each parser accepts its seeds, and accepts or rejects their mutations") {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same mutations in every run
  std::mt19937 random(0);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(get_seed_directory())) {
    if (!entry.is_regular_file()) continue;
    const std::string parser = entry.path().parent_path().filename();
    std::ifstream in(entry.path(), std::ios::binary);
    const std::string seed(std::istreambuf_iterator<char>(in), {});
    CAPTURE(entry.path());
    CHECK(feed_parser(parser, seed));
    for (int round = 0; round < 500; ++round) {
      std::string mutated = seed;
      for (int edit = 0; edit <= round % 3; ++edit) {
        const char byte =
            round % 2 == 0 ? seed[random() % seed.size()] : static_cast<char>(random());
        mutated.replace(random() % mutated.size(), random() % 3, random() % 3, byte);
      }
      CAPTURE(mutated);
      CHECK_NOTHROW(feed_parser(parser, mutated));
    }
  }
}

}  // namespace ccosil::testing
