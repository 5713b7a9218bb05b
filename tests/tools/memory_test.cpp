#include <ccosil/ccosil.h>
#include <sys/resource.h>

#include "support/classifiers.h"
#include "support/program.h"

namespace ccosil::testing {

TEST_CASE("on letter, training and every classifier stay under 1 GB") {
  if (!kMemoryIsMeasurable) SKIP("a sanitizer distorts the peak memory");
  const TemporaryDirectory directory;
  const auto letter = get_external_data_path("large/letter.csv");
  const auto model = directory.path("model");
  CHECK(run_cli_ok({"train", letter, "-o", model, "--preset", "paper", "--energy", "all",
                    "--epochs", "1", "--batch-size", "20000"})
            .peak_megabytes < 1000);
  CHECK(run_cli_ok({"train", letter, "-o", model, "--preset", "paper", "--epochs", "1"})
            .peak_megabytes < 1000);
  const auto queries = write_csv_slice(directory, letter, 0, 5000);
  for (const auto& named : names(ClassifierKind{})) {
    const ProcessResult result =
        run_cli_ok({"predict", model, queries, "--classifier", std::string(named.first)});
    CHECK(result.lines().size() == 5001);
    CHECK(result.peak_megabytes < 1000);
  }
}

TEST_CASE("memory stays constant across epochs on 9,000 rows of 27 features") {
  if (!kMemoryIsMeasurable) SKIP("a sanitizer distorts the peak memory");
  std::vector<double> peaks;
  const auto record_peak = [&](const Progress&) {
    rusage usage{};
    ::getrusage(RUSAGE_SELF, &usage);
    peaks.push_back(static_cast<double>(usage.ru_maxrss) / 1024);
    return true;
  };
  record_peak({});
  Trainer(std::make_shared<Mahalanobis>(27), {.epochs = 5, .callbacks = {record_peak}})
      .fit(make_blobs(9000, 27, 4));
  // All pairs in float32 would be 324 MB.
  CHECK(peaks[1] - peaks[0] < 150);
  CHECK(peaks[5] - peaks[1] < 30);
}

}  // namespace ccosil::testing
