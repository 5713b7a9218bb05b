// Times the energies on the CPU, against a sort-only baseline and triplet enumeration.
#include <ATen/Parallel.h>
#include <ccosil/core/error.h>
#include <ccosil/energy/energy.h>
#include <ccosil/predictors/coat.h>
#include <ccosil/similarity/metric.h>
#include <hwy/contrib/sort/vqsort.h>

#include <print>

#include "measure.h"
#include "triplets.h"

namespace ccosil::bench {
namespace {

constexpr int64_t kQueries = 64;
constexpr int64_t kFeatures = 16;

/// VQSort on the step's own rows as packed 64-bit keys, on the same threads.
class SortBaseline {
 public:
  explicit SortBaseline(const CaseBase& cases) {
    const auto rows =
        -minus_squared_distance(cases.features().slice(0, 0, kQueries), cases.features());
    keys_ =
        rows.view(torch::kInt).to(torch::kLong) * (int64_t{1} << 32) + torch::arange(cases.size());
    work_ = keys_.clone();
  }

  /// Without `sort` it only restores the keys, which is timed separately and subtracted.
  void run(bool sort) const {
    const int64_t n = keys_.size(1);
    at::parallel_for(0, kQueries, 1, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        auto* keys = static_cast<uint64_t*>(work_.data_ptr()) + (row * n);
        std::copy_n(keys_.const_data_ptr<int64_t>() + (row * n), n, keys);
        if (sort) hwy::VQSort(keys, static_cast<size_t>(n), hwy::SortAscending());
      }
    });
  }

 private:
  torch::Tensor keys_;
  torch::Tensor work_;
};

void benchmark_steps() {
  std::print("\nOne training step of {} queries and {} features, in ms\n\n", kQueries, kFeatures);
  std::print(
      "| cases | classes | E^R | bare VQSort | ratio | E^A | E^R, ns a pair | E^A, ns a case pair "
      "|\n|---|---|---|---|---|---|---|---|\n");
  for (const auto& [count, classes] :
       {std::pair{500, 2}, {5000, 2}, {5000, 26}, {20000, 2}, {20000, 1000}}) {
    const auto cases = make_random_cases(count, kFeatures, classes);
    const SortBaseline sort(cases);
    const auto times = measure_median_seconds({TrainingStep(cases, kQueries, make_reduced_hinge()),
                                               [&] { sort.run(true); }, [&] { sort.run(false); }},
                                              2);
    const double all = measure_median_seconds({TrainingStep(
        cases, kQueries, std::make_shared<Ccosil>(CcosilOptions{.energy = EnergyKind::all}))})[0];
    const double sort_seconds = times[1] - times[2];
    std::print("| {} | {} | {:.3f} | {:.3f} | {:.2f} | {:.1f} | {:.2f} | {:.2f} |\n", count,
               classes, 1e3 * times[0], 1e3 * sort_seconds, times[0] / sort_seconds, 1e3 * all,
               1e9 * times[0] / kQueries / count, 1e9 * all / count / count);
  }
}

void benchmark_step_against_triplets() {
  const auto cases = make_random_cases(5000, kFeatures, 2);
  const TrainingStep sorted(cases, kQueries, make_reduced_hinge());
  const TrainingStep baseline(cases, kQueries, std::make_shared<TripletObjective>());
  require(sorted.first_gradient().allclose(baseline.first_gradient(), 1e-3, 1e-4),
          "the sorted and triplet gradients differ");
  const auto times = measure_median_seconds({sorted, baseline});
  std::print("| E^R step, 5000 cases | {:.3f} | {:.1f} | {:.0f} |\n", 1e3 * times[0],
             1e3 * times[1], times[1] / times[0]);
}

void benchmark_coat_against_triplets() {
  constexpr int64_t kBatch = 1000;
  const auto all = make_random_cases(4000 + kBatch, kFeatures, 2);
  const auto cases = all.select(torch::arange(4000));
  const auto queries = all.features().slice(0, 4000);
  const auto metric = std::make_shared<Mahalanobis>(kFeatures);
  const Coat sorted(metric, cases);
  const TripletCoat baseline(*metric, cases);
  require(sorted.energies(queries)[0].equal(baseline.compute_energy(queries.slice(0, 0, 1))),
          "the sorted and triplet CoAT energies differ");
  const auto times = measure_median_seconds(
      {[&] { std::ignore = sorted.predict(queries); },
       [&] { std::ignore = baseline.compute_energy(queries.slice(0, 0, 1)); }},
      2);
  std::print("| CoAT, per query of {} on 4000 cases | {:.4f} | {:.2f} | {:.0f} |\n", kBatch,
             1e3 * times[0] / kBatch, 1e3 * times[1], times[1] * kBatch / times[0]);
}

}  // namespace
}  // namespace ccosil::bench

int main(int argc, char** argv) try {
  const std::string_view part = argc > 1 ? argv[1] : "all";
  ccosil::require(part == "all" || part == "steps" || part == "triplets",
                  "usage: bench_cpu [steps|triplets]");
  std::print("float32, {} threads; medians\n", at::get_num_threads());
  if (part != "triplets") ccosil::bench::benchmark_steps();
  if (part != "steps") {
    std::print("\n| work | sorted, ms | triplets, ms | ratio |\n|---|---|---|---|\n");
    ccosil::bench::benchmark_coat_against_triplets();
    ccosil::bench::benchmark_step_against_triplets();
  }
} catch (const std::exception& error) {
  std::print(stderr, "{}\n", error.what());
  return 1;
}
