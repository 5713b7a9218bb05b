// Real ranks on this machine, over shared memory.
#include <ccosil/ccosil.h>

#include <fstream>

#include <ccosil/io/read_table.h>
#include "support/program.h"

namespace ccosil::testing {
namespace {

using Arguments = std::vector<std::string>;

std::string get_cli_path() { return std::filesystem::path(CCOSIL_BIN) / "ccosil"; }

/// mpirun, with `command` on each of `ranks` ranks.
ProcessResult run_mpirun(int ranks, const Arguments& command) {
  // For the address sanitizer, whose hooks MPI would overwrite, and which finds leaks in Open MPI.
  ::setenv("UCX_MEM_MMAP_HOOK_MODE", "none", /*replace=*/1);
  ::setenv("OMPI_MCA_memory", "^patcher", /*replace=*/1);
  ::setenv("ASAN_OPTIONS", "detect_leaks=0", /*replace=*/1);
  Arguments arguments{CCOSIL_MPIEXEC,
                      "--allow-run-as-root",
                      "--oversubscribe",
                      "--timeout",
                      "300",
                      "--mca",
                      "pml",
                      "ob1",
                      "--mca",
                      "btl",
                      "self,sm",
                      "-n",
                      std::to_string(ranks)};
  arguments.insert(arguments.end(), command.begin(), command.end());
  return Process(arguments).wait();
}

ProcessResult train_distributed(int ranks, Arguments arguments) {
  arguments.insert(arguments.begin(), {get_cli_path(), "train", "--distributed", "--threads", "1"});
  return run_mpirun(ranks, arguments);
}

double compute_accuracy(const std::string& model, const std::string& path) {
  const auto data = io::read_table(path);
  return score(data.labels.values(), Model::load(model).predict(data.table)).accuracy;
}

}  // namespace

TEST_CASE("two ranks on halves of letter match the accuracy of one process") {
  const TemporaryDirectory directory;
  const auto letter = get_external_data_path("large/letter.csv");
  const auto first = write_csv_slice(directory, letter, 0, 8000);
  const auto second = write_csv_slice(directory, letter, 8000, 16'000);
  const auto test = write_csv_slice(directory, letter, 16'000, 20'000);
  run_cli_ok({"train", first, second, "-o", directory.path("one")});
  const ProcessResult result = train_distributed(2, {first, second, "-o", directory.path("two")});
  INFO(result.errors);
  REQUIRE(result.status == 0);
  CHECK(result.errors.find("identical parameters") != std::string::npos);
  CHECK(compute_accuracy(directory.path("two"), test) ==
        Catch::Approx(compute_accuracy(directory.path("one"), test)).margin(0.005));
}

TEST_CASE("single-class shards train accurately, and the case base is bounded") {
  const TemporaryDirectory directory;
  const auto wine = get_sample_data_path("wine.csv");
  const Arguments shards{write_csv_slice(directory, wine, 0, 59),
                         write_csv_slice(directory, wine, 59, 130),
                         write_csv_slice(directory, wine, 130, 178)};
  const ProcessResult result = train_distributed(
      3, {shards[0], shards[1], shards[2], "-o", directory.path("model"), "--max-cases", "60"});
  INFO(result.errors);
  REQUIRE(result.status == 0);
  const Model model = Model::load(directory.path("model"));
  CHECK(model.cases().class_sizes().equal(make_column({19, 23, 16}).squeeze()));
  CHECK(compute_accuracy(directory.path("model"), wine) > 0.97);
}

TEST_CASE("two ranks train a regression as well as one process") {
  const TemporaryDirectory directory;
  const auto x = torch::randn({900, 2});
  const auto y = 5 * (2 * x.select(1, 0)).sin() + x.select(1, 1) + 0.3 * torch::randn({900});
  std::string text = "a,b,price\n";
  for (int64_t row = 0; row < 900; ++row)
    text += std::format("{},{},{}\n", x[row][0].item<float>(), x[row][1].item<float>(),
                        y[row].item<float>());
  const auto path = directory.write("all.csv", text);
  const auto compute_rmse = [&](const std::string& model) {
    return run_cli_json(
               {"score", model, write_csv_slice(directory, path, 600, 900)})["results"][0]["rmse"]
        .get<double>();
  };
  const auto model = directory.path("model");
  Arguments arguments{write_csv_slice(directory, path, 0, 300),
                      write_csv_slice(directory, path, 300, 600),
                      "--label",
                      "price",
                      "--task",
                      "regression",
                      "-o",
                      model};
  REQUIRE(train_distributed(2, arguments).status == 0);
  const double distributed_rmse = compute_rmse(model);
  arguments.insert(arguments.begin(), "train");
  run_cli_ok(arguments);
  CHECK(distributed_rmse < 1.2 * compute_rmse(model));
}

TEST_CASE("ranks agree on categories and classes that occur in only some shards") {
  const TemporaryDirectory directory;
  const ProcessResult result = train_distributed(
      2, {directory.write("a.csv", "v,hue,class\n1.5,r,b\n2.5,g,b\n7.5,r,c\n8.5,g,c\n"),
          directory.write("b.csv", "class,HUE,v\na,blue,-9\na,r,-8\nb,r,2\nc,r,8\n"), "-o",
          directory.path("model")});
  INFO(result.errors);
  REQUIRE(result.status == 0);
  const Model model = Model::load(directory.path("model"));
  CHECK(model.preprocessor().feature_names() == Arguments{"v", "hue=blue", "hue=g", "hue=r"});
  CHECK(model.class_names() == Arguments{"a", "b", "c"});
  CHECK(model.cases().codes().equal(make_longs({1, 1, 2, 2, 0, 0, 1, 2})));
}

TEST_CASE("ranks infer the schema of one process, despite an empty shard and an outlier") {
  const TemporaryDirectory directory;
  std::array<std::string, 2> parts;
  parts.fill("key,noise,signal,class\n");
  for (int i = 0; i < 400; ++i) {
    const int label = i * 7 % 5 % 2;
    parts.at(i / 200) +=
        std::format("k{},{},{},{}\n", i, i == 333 ? 1e30 : std::sin(i),
                    i < 200 ? "" : std::to_string((4 * label) + std::cos(i)), label);
  }
  const Arguments files{directory.write("0.csv", parts[0]),
                        directory.write("1.csv", GENERATE("", "key,noise,signal,class\n")),
                        directory.write("2.csv", parts[1])};
  const ProcessResult result = train_distributed(
      3, {files[0], files[1], files[2], "--id", "key", "-o", directory.path("model")});
  INFO(result.errors);
  REQUIRE(result.status == 0);
  const Model model = Model::load(directory.path("model"));
  CHECK(model.schema() == io::read_tables(files, {.id = "key"}).table.schema());
  CHECK(model.get_ids(make_longs({399})) == Arguments{"k399"});
  CHECK(compute_accuracy(directory.path("model"), files[2]) > 0.98);
}

TEST_CASE("a rank that fails ends the job and leaves no model") {
  const TemporaryDirectory directory;
  const auto wine = get_sample_data_path("wine.csv");
  const auto model = directory.path("model");
  ProcessResult result{};
  SECTION("it reads a bad file") {
    result = train_distributed(2, {wine, directory.path("absent.csv"), "-o", model});
    CHECK(result.errors.find("error: rank 1: ") != std::string::npos);
  }
  SECTION("it is killed") {
    const std::string script =
        R"([ "$OMPI_COMM_WORLD_RANK" = 1 ] && { sleep 3; kill -9 $$; } & exec "$@")";
    result = run_mpirun(2, {"/bin/sh", "-c", script, "sh", get_cli_path(), "train", "--distributed",
                            "--threads", "1", wine, wine, "-o", model, "--epochs", "100000000"});
    CHECK(result.errors.find("signal 9") != std::string::npos);
  }
  CHECK(result.status != 0);
  CHECK(directory.file_count() == 0);
}

}  // namespace ccosil::testing
