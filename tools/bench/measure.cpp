#include "measure.h"

#include <ccosil/core/tensors.h>
#include <ccosil/similarity/metric.h>
#include <torch/optim/adam.h>

#include <algorithm>
#include <chrono>

namespace ccosil::bench {

double measure_seconds(const std::function<void()>& run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::vector<double> measure_median_seconds(const std::vector<std::function<void()>>& runs,
                                           double budget) {
  constexpr int kRounds = 3;
  const double round_seconds = budget / kRounds / static_cast<double>(runs.size());
  std::vector<std::vector<double>> times(runs.size());
  for (int round_index = 0; round_index < kRounds; ++round_index) {
    for (size_t i = 0; i < runs.size(); ++i) {
      for (double elapsed = 0; elapsed < round_seconds;)
        elapsed += times[i].emplace_back(measure_seconds(runs[i]));
    }
  }
  std::vector<double> medians;
  for (auto& seconds : times) {
    std::ranges::sort(seconds);
    medians.push_back(seconds[seconds.size() / 2]);
  }
  return medians;
}

CaseBase make_random_cases(int64_t rows, int64_t features, int64_t classes, torch::Device device) {
  auto generator = create_generator(rows + features);
  const auto labels = random_permutation(rows, generator) % classes;
  const auto centres = torch::randn({classes, features}, generator) * 0.3;
  return CaseBase(torch::randn({rows, features}, generator) + centres.index_select(0, labels),
                  labels)
      .to(device);
}

TrainingStep::TrainingStep(const CaseBase& cases, int64_t queries, ObjectivePtr objective) {
  const auto metric = std::make_shared<Mahalanobis>(cases.features().size(1));
  metric->to(cases.features().device());
  // The learning rate is low enough that the last timed step does the same work as the first.
  const auto adam = std::make_shared<torch::optim::Adam>(metric->parameters(), 1e-6);
  const Step step{cases.features().slice(0, 0, queries),
                  cases.codes().slice(0, 0, queries),
                  cases,
                  {},
                  {.check = false}};

  run_ = [metric, adam, step, loss = std::move(objective)] {
    adam->zero_grad();
    loss->loss(*metric, step).backward();
    adam->step();
  };
  run_();
  first_gradient_ = metric->parameters()[0].grad().clone();
}

void TrainingStep::operator()() const { run_(); }

}  // namespace ccosil::bench
