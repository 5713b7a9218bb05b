// Interruptions and limits.
#include <ccosil/model.h>
#include <ccosil/serialization/atomic_file.h>

#include <csignal>
#include <thread>

#include "support/program.h"

namespace ccosil::testing {
namespace {

std::string generate_rows(int count, const std::function<std::string(int)>& row) {
  std::string text;
  for (int i = 0; i < count; ++i) text += row(i);
  return text;
}

}  // namespace

TEST_CASE("Ctrl-C ends training, and leaves the previous model") {
  const TemporaryDirectory directory;
  const auto model = directory.write("model", "original");
  Process training(
      {"ccosil", "train", get_sample_data_path("wine.csv"), "-o", model, "--epochs", "100000000"});
  training.wait_for_message("178 rows");
  CHECK(training.stop(SIGINT).status == 128 + SIGINT);
  CHECK(directory.read("model") == "original");
  CHECK(directory.file_count() == 1);
}

TEST_CASE("a program that is killed while it saves leaves a complete model") {
  const TemporaryDirectory directory;
  // Each block of these rows ends in a save, so the program does little else.
  const auto data = directory.write("rows.csv", "a,class\n" + generate_rows(40, [](int i) {
                                                  return c10::str(i % 7, ",", i % 2, "\n");
                                                }));
  const auto model = directory.path("model");
  run_cli_ok({"stream", data, "-o", model, "--json"});
  for (int round = 0; round < 8; ++round) {
    Process stream({"ccosil", "stream", "-", "--model", model, "-o", model, "--save-every", "1"});
    stream.send("a,class\n1,0\n");
    REQUIRE(stream.wait_for_lines(2).size() == 2);
    stream.send("2,1\n");
    std::this_thread::sleep_for(std::chrono::microseconds(150 * round * round));
    stream.stop(SIGKILL);
    CHECK(Model::load(model).cases().class_count() == 2);
  }
}

TEST_CASE("an output appears only when it is committed") {
  const TemporaryDirectory directory;
  AtomicFile file(directory.write("out", "before"));
  file.write("after");
  CHECK(directory.read("out") == "before");
  file.commit();
  CHECK(directory.read("out") == "after");
  CHECK(directory.file_count() == 1);
}

TEST_CASE("input above a limit is rejected with bounded memory") {
  const TemporaryDirectory directory;
  const auto check_rejected = [&](const std::string& text, const std::string& cause) {
    const ProcessResult result =
        run_cli({"train", directory.write("data", text), "-o", directory.path("model")});
    check_command_fails(result, cause);
    if (kMemoryIsMeasurable) CHECK(result.peak_megabytes < 600);
  };
  check_rejected("1 1:1\n2 2000000000:1\n", "limit is 20000 features");
  check_rejected(generate_rows(60'000, [](int i) { return c10::str(i % 2, " 20000:1\n"); }),
                 "cells");
  check_rejected(
      "a,class\n" + generate_rows(200'000, [](int i) { return c10::str(i % 9, ",", i, ".5\n"); }),
      "--task regression");
  check_rejected(
      "a,class\n" + generate_rows(400'000, [](int i) { return c10::str(i % 9, ",", i / 2, "\n"); }),
      "limit of 100000 classes");
  check_rejected(generate_rows(30'000, [](int i) { return c10::str("c", i, ","); }) + "class\n",
                 "limit is 20001");
  check_rejected("a,class\n1," + std::string(size_t{17} << 20U, 'x'), "limit of 16 MB");
}

}  // namespace ccosil::testing
