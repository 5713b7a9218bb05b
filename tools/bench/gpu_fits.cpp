#include <ATen/Parallel.h>
#include <ccosil/metrics/scores.h>
#include <ccosil/train/fit.h>
#include <torch/utils.h>

#include <chrono>
#include <print>

#include "gpu_parts.h"
#include "measure.h"

namespace ccosil::bench {
namespace {

constexpr int64_t kTestRows = 5000;

/// 24 numbers and 8 categories, with a noisy class that depends on products of them.
std::pair<Table, Labels> make_mixed_table(int64_t row_count) {
  const auto numbers = torch::randn({row_count, 24}, torch::kDouble);
  const auto codes = torch::randint(8, {row_count, 8}, torch::kDouble);
  Schema schema;
  for (int index = 0; index < 32; ++index) {
    Field& field = schema.features.emplace_back(std::format("x{}", index));
    if (index < 24) continue;
    field.type = ColumnType::categorical;
    field.categories = {"a", "b", "c", "d", "e", "f", "g", "h"};
  }
  const auto x = numbers.unbind(1);
  const auto logits = x[0] * x[1] + (2 * x[2]).sin() + (codes.select(1, 0) < 3) * x[3] +
                      (codes.select(1, 1) % 3 - 1) / 2;
  return {{std::move(schema), torch::cat({numbers, codes}, 1)},
          torch::bernoulli((2 * logits).sigmoid()).to(torch::kLong)};
}

/// Unit vectors of 384 components, in 150 classes.
std::pair<Table, Labels> make_embeddings(int64_t row_count) {
  const auto labels = torch::randint(150, {row_count}, torch::kLong);
  const auto x =
      torch::randn({150, 384}).index_select(0, labels) / 4 + torch::randn({row_count, 384});
  return {x / x.norm(2, 1, /*keepdim=*/true), labels};
}

void compare_devices(std::string_view name, const Table& table, const Labels& labels) {
  using Clock = std::chrono::steady_clock;
  const int64_t count = table.row_count() - kTestRows;
  for (const torch::Device device : {torch::kCUDA, torch::kCPU}) {
    std::optional<Model> model;
    FitOptions options{.device = device};
    // The libraries load their kernels on first use.
    std::ignore = fit(table.slice(0, 4000), labels.select(torch::arange(4000)), options);
    const auto start = Clock::now();
    std::vector<double> epoch_seconds;
    options.callbacks.on_epoch = [&](const Progress&) {
      epoch_seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
      return true;
    };
    const double seconds = measure_seconds(
        [&] { model = fit(table.slice(0, count), labels.select(torch::arange(count)), options); });
    Scores scores;
    const double test_seconds = measure_seconds([&] {
      scores = score(model.value(), table.slice(count, count + kTestRows),
                     labels.select(torch::arange(count, count + kTestRows)));
    });
    std::print("| {} | {} | {:.2f} | {:.4f} | {:.3f} | {::.2f} |\n", name, device.str(), seconds,
               scores.log_loss.value_or(NAN), test_seconds, epoch_seconds);
    std::fflush(stdout);
  }
}

}  // namespace

void benchmark_fits() {
  std::print("\nThe default fit from host memory, on the GPU and on {} CPU threads\n\n",
             at::get_num_threads());
  std::print(
      "| rows | device | fit, s | log loss | 5,000 predictions, s | the end of each epoch, s "
      "|\n|---|---|---|---|---|---|\n");
  torch::manual_seed(0);
  const auto [vectors, classes] = make_embeddings(15'000 + kTestRows);
  compare_devices("15,000 vectors", vectors, classes);
  const auto [table, labels] = make_mixed_table(1'000'000 + kTestRows);
  compare_devices("1,000,000 mixed", table, labels);
}

}  // namespace ccosil::bench
