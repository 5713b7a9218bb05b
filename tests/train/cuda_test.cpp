// Tests that require a GPU. The other tests run on one too, when there is one.
#include <c10/cuda/CUDAFunctions.h>
#include <c10/util/ScopeExit.h>
#include <ccosil/ccosil.h>

#include "support/classifiers.h"

namespace ccosil::testing {
namespace {

void skip_without_gpu() {
  if (list_devices().size() == 1) SKIP("there is no GPU");
}

void set_sync_forbidden(bool is_forbidden) {
  c10::cuda::warning_state().set_sync_debug_mode(
      is_forbidden ? c10::cuda::SyncDebugMode::L_ERROR : c10::cuda::SyncDebugMode::L_DISABLED);
}

}  // namespace

TEST_CASE("a training step never synchronizes with the GPU") {
  skip_without_gpu();
  FitOptions options = generate_objective();
  options.epochs = 1;
  options.batch_size = 2500;
  options.device = torch::kCUDA;
  const auto cases = make_blobs(10'000, 4, 3);
  const auto restore_sync_mode = c10::make_scope_exit([] { set_sync_forbidden(false); });
  for_each_backend([&](torch::Device device) {
    if (device.is_cpu()) return;
    int64_t steps = 0;
    options.run_hook = [&](RunInputs& inputs) {
      TrainerOptions& run = inputs.options;
      const int64_t last =
          (inputs.rows.size() - 1) / std::min(run.batch_size, run.cases_per_step) + 1;
      run.callbacks.on_gradients = [&, last](const auto&) { set_sync_forbidden(++steps < last); };
    };
    CHECK_NOTHROW(fit(cases.features(), cases.labels(), options));
    CHECK(steps >= 4);
  });
}

TEST_CASE("a step of the default never waits for the device") {
  skip_without_gpu();
  const auto x = torch::randn({600, 40});
  const auto classes = (x.select(1, 0) > 0).to(torch::kLong);
  const auto [table, labels] = std::array<std::pair<Table, Labels>, 3>{
      {{x.exp(), classes},
       {x.exp(), Labels::numbers(x.select(1, 0))},
       {normalize_rows(x),
        classes}}}.at(GENERATE(0, 1, 2));
  const auto restore_sync_mode = c10::make_scope_exit([] { set_sync_forbidden(false); });
  for_each_backend([&](torch::Device device) {
    if (device.is_cpu()) return;
    int64_t step_count = 0;
    FitOptions options{.device = device, .time_limit = 1e-9};
    options.run_hook = [&](RunInputs& run) {
      run.options.steps_per_epoch = 4;
      run.options.callbacks.on_gradients = [&](const auto&) {
        set_sync_forbidden(++step_count % 4 != 0);
      };
    };
    CHECK_NOTHROW(fit(table, labels, options));
    CHECK(step_count >= 24);
  });
}

TEST_CASE("TF32 changes no similarity") {
  skip_without_gpu();
  const auto rows = torch::randn({512, 64}, torch::kCUDA);
  Mahalanobis metric(torch::randn({64, 64}, torch::kCUDA));
  for_each_backend([&](torch::Device device) {
    if (device.is_cpu()) return;
    const auto exact = metric.forward(rows, rows);
    const auto product = rows.mm(rows.t());
    at::globalContext().setAllowTF32CuBLAS(true);
    CHECK_FALSE(rows.mm(rows.t()).equal(product));
    CHECK(metric.forward(rows, rows).equal(exact));
    at::globalContext().setAllowTF32CuBLAS(false);
  });
}

}  // namespace ccosil::testing
