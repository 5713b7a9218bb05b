// Times the CUDA path: bench_gpu [steps] [predictions] [search] [fits]. The default is all four.
#include <c10/cuda/CUDACachingAllocator.h>
#include <ccosil/core/device.h>
#include <ccosil/predictors/classifier_options.h>
#include <ccosil/predictors/predictor_registry.h>
#include <ccosil/similarity/metric.h>
#include <torch/cuda.h>

#include <algorithm>
#include <print>

#include "gpu_parts.h"
#include "kernels/kernels.h"
#include "measure.h"

namespace ccosil::bench {
namespace {

using kernels::Backend;
using kernels::BackendGuard;

constexpr int64_t kFeatures = 32;

void benchmark_steps() {
  constexpr int64_t kCases = 8192;
  // Several steps between synchronisations, as in training, where the CPU runs ahead of the GPU.
  constexpr int kSteps = 10;
  std::print("\nOne E^R training step on {} cases of {} features\n\n", kCases, kFeatures);
  std::print(
      "| queries | classes | fused, ms | portable, ms | ratio | fused, billion pairs a second "
      "|\n|---|---|---|---|---|---|\n");
  for (const auto& [queries, classes] :
       {std::pair{64, 2}, {1024, 2}, {2048, 2}, {8192, 2}, {8192, 26}, {8192, 1000}}) {
    const auto cases = make_random_cases(kCases, kFeatures, classes, torch::kCUDA);
    std::vector<torch::Tensor> gradients;
    std::vector<std::function<void()>> runs;
    for (const Backend backend : {Backend::tuned, Backend::portable}) {
      const BackendGuard guard(backend);
      const TrainingStep step(cases, queries, make_reduced_hinge());
      gradients.push_back(step.first_gradient());
      runs.emplace_back([backend, step] {
        const BackendGuard run_guard(backend);
        for (int i = 0; i < kSteps; ++i) step();
        torch::cuda::synchronize();
      });
    }
    require(((gradients[0] - gradients[1]).norm() / gradients[1].norm()).item<double>() < 1e-2,
            "the fused and portable gradients differ by 1% or more");
    const auto times = measure_median_seconds(runs);
    std::print("| {} | {} | {:.2f} | {:.2f} | {:.1f} | {:.1f} |\n", queries, classes,
               1e3 * times[0] / kSteps, 1e3 * times[1] / kSteps, times[1] / times[0],
               1e-9 * queries * kCases * kSteps / times[0]);
  }
}

void benchmark_predictions() {
  using enum ClassifierKind;
  std::print(
      "\nPredicting as many queries as there are cases: {} features, 10 classes, from and to host "
      "memory\n\n",
      kFeatures);
  std::print("| classifier | cases | seconds | peak GPU memory, GB |\n|---|---|---|---|\n");
  for (const auto& [kind, count] :
       {std::pair{ccoat_r, 100'000}, {knn, 100'000}, {coat, 20'000}, {ccoat_a, 20'000}}) {
    const auto cases = make_random_cases(count, kFeatures, 10);
    const auto queries = torch::randn({count, kFeatures});
    const auto metric = std::make_shared<Mahalanobis>(kFeatures);
    metric->to(torch::kCUDA);
    c10::cuda::CUDACachingAllocator::emptyCache();
    c10::cuda::CUDACachingAllocator::resetPeakStats(0);
    const double seconds = measure_median_seconds(
        {[&] { std::ignore = make_classifier(metric, cases, {kind})->predict(queries); }})[0];
    const auto peak = c10::cuda::CUDACachingAllocator::getDeviceStats(0).reserved_bytes[0].peak;
    std::print("| {} | {} | {:.2f} | {:.1f} |\n", name_of(kind), count, seconds,
               1e-9 * static_cast<double>(peak));
  }
}

}  // namespace
}  // namespace ccosil::bench

int main(int argc, char** argv) try {
  ccosil::check_device(torch::kCUDA);
  std::print("float32, {} kernels; medians\n", ccosil::kernels::get_kernels(torch::kCUDA).name());
  using namespace ccosil::bench;
  const std::vector<std::string> requested(argv + 1, argv + argc);
  for (const auto& [name, run] : std::initializer_list<std::pair<std::string, void (*)()>>{
           {"steps", benchmark_steps},
           {"predictions", benchmark_predictions},
           {"search", benchmark_search},
           {"fits", benchmark_fits}}) {
    if (requested.empty() || std::ranges::contains(requested, name)) run();
    std::fflush(stdout);
  }
} catch (const std::exception& error) {
  std::print(stderr, "{}\n", error.what());
  return 1;
}
