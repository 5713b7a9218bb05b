// On a GPU each operator call is a launch, so a step must not make one for each case or feature.
#include <ATen/record_function.h>
#include <ccosil/energy/soft_neighbours.h>
#include <ccosil/train/fit.h>

#include "kernels/kernels.h"
#include "support/common.h"

namespace ccosil::testing {
namespace {

/// Counts this thread's operator calls, through the hook that LibTorch's profiler uses.
class OperatorCounter {
 public:
  OperatorCounter()
      : handle_(at::addThreadLocalCallback(
            at::RecordFunctionCallback(
                [](const at::RecordFunction&) -> std::unique_ptr<at::ObserverContext> {
                  if (get_depth()++ == 0) ++get_count();
                  return nullptr;
                },
                [](const at::RecordFunction&, at::ObserverContext*) { --get_depth(); })
                .scopes({at::RecordScope::FUNCTION}))) {}
  OperatorCounter(const OperatorCounter&) = delete;
  OperatorCounter& operator=(const OperatorCounter&) = delete;
  ~OperatorCounter() { at::removeCallback(handle_); }

  /// The calls since the last one, without those that an operator made itself.
  static int64_t take_count() { return std::exchange(get_count(), 0); }

 private:
  static int64_t& get_count() {
    thread_local int64_t count = 0;
    return count;
  }
  static int64_t& get_depth() {
    thread_local int64_t depth = 0;
    return depth;
  }

  at::CallbackHandle handle_;
};

/// The median number of operator calls between two steps, in each run that `options` select.
std::vector<int64_t> count_step_operators(FitOptions options, int64_t row_count,
                                          int64_t feature_count, bool is_regression) {
  const kernels::BackendGuard guard(kernels::Backend::portable);
  const OperatorCounter counter;
  std::vector<std::vector<int64_t>> counts;
  options.run_hook = [&](RunInputs& run) {
    run.options.steps_per_epoch = 5;
    run.options.callbacks.on_gradients = [&, index = counts.size()](const auto&) {
      counts[index].push_back(OperatorCounter::take_count());
    };
    counts.emplace_back();
  };
  options.time_limit = 1e-9;
  const auto x = torch::randn({row_count, feature_count}).exp();
  std::ignore = fit(x,
                    is_regression ? Labels::numbers(x.select(1, 0))
                                  : Labels((x.select(1, 0) > 1).to(torch::kLong)),
                    options);
  std::vector<int64_t> medians;
  for (auto& run : counts) {
    std::ranges::sort(run);
    if (!run.empty()) medians.push_back(run[run.size() / 2]);
  }
  return medians;
}

}  // namespace

TEST_CASE("the operator calls of a training step grow with neither the cases nor the features") {
  const FitOptions options = GENERATE(
      FitOptions{}, FitOptions{.profile = Profile::gaussian, .epochs = 1, .batch_size = 32},
      FitOptions{.embedding = EmbeddingKind::mlp, .epochs = 1, .batch_size = 32});
  const bool is_regression = GENERATE(false, true);
  const auto small = count_step_operators(options, 200, 3, is_regression);
  const auto large = count_step_operators(options, 500, 24, is_regression);
  REQUIRE(large.size() == small.size());
  REQUIRE_FALSE(large.empty());
  for (const auto [few, many] : std::views::zip(small, large)) {
    CHECK(few > 10);
    CHECK(many <= few + 5);
  }
}

TEST_CASE("the operator calls of a weighted vote do not grow with the cases") {
  const kernels::BackendGuard guard(kernels::Backend::portable);
  const auto metric = make_identity_metric(3);
  const auto queries = torch::randn({5, 3});
  const std::array case_bases{make_blobs(50, 3, 4), make_blobs(2000, 3, 4)};
  const OperatorCounter counter;
  std::vector<int64_t> counts;
  for (const CaseBase& cases : case_bases) {
    OperatorCounter::take_count();
    std::ignore = neighbour_shares(*metric, queries, cases);
    counts.push_back(OperatorCounter::take_count());
  }
  CHECK(counts[1] <= counts[0] + 5);
}

}  // namespace ccosil::testing
