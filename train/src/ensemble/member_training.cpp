#include "member_training.h"

#include <ATen/Parallel.h>
#include <c10/core/AutogradState.h>
#include <c10/core/DeviceGuard.h>
#include <c10/util/ScopeExit.h>

#include <numeric>

#include "neighbour_loss.h"
#include "training_run.h"

namespace ccosil::detail {
namespace {

constexpr int64_t kMaxStoppingQueries = 1024;
constexpr int64_t kMaxStoppingCases = 512;

TrainingRun start_run(const Member& member, RunInputs inputs, const RunHook& hook) {
  const CaseBase rows = inputs.rows;
  if (hook) hook(inputs);
  member.objective->to(rows.features().device());
  member.objective->prepare(*member.metric, rows);
  const TrainerOptions& run = inputs.options;
  return {
      member.metric, member.objective,
      make_in_batch_sampler(
          inputs.rows, inputs.indices,
          {.batch_size = run.batch_size, .steps_per_epoch = run.steps_per_epoch, .seed = run.seed}),
      run, inputs.indices.size(0)};
}

}  // namespace

torch::Tensor Member::get_adaptation() const {
  const auto* loss = dynamic_cast<const NeighbourLoss*>(objective.get());
  return loss != nullptr ? loss->get_adaptation() : torch::Tensor();
}

void for_each_member(int64_t count, torch::Device device, const std::function<void(int64_t)>& run) {
  at::parallel_for(0, count, 1, [&](int64_t begin, int64_t end) {
    const c10::DeviceGuard guard(device);
    // Otherwise the backward passes of all the members would share their device's one thread.
    auto& state = c10::AutogradState::get_tls_state();
    const auto restore = c10::make_scope_exit([&, previous = state.get_multithreading_enabled()] {
      state.set_multithreading_enabled(previous);
    });
    state.set_multithreading_enabled(false);
    for (int64_t index = begin; index < end; ++index) run(index);
  });
}

std::vector<double> train_members(const std::vector<Member>& members, const RunInputs& inputs,
                                  const RunHook& hook, Deadline deadline) {
  const CaseBase& rows = inputs.rows;
  const TrainerOptions& options = inputs.options;
  const auto count = std::ssize(members);
  std::vector<TrainingRun> runs;
  std::vector<ValidationSet> validation_sets;
  std::vector<torch::Tensor> parameters;
  for (const auto& [index, member] : std::views::enumerate(members)) {
    RunInputs run{rows, member.fold.train, options, inputs.preprocessor};
    run.options.seed += static_cast<uint64_t>(index);
    runs.push_back(start_run(member, std::move(run), hook));
    parameters.append_range(runs.back().parameters());
    validation_sets.emplace_back(
        rows, member.fold, kMaxStoppingQueries,
        rows.is_regression()
            ? kMaxStoppingCases
            : std::clamp(8 * rows.class_count(), kMaxStoppingCases, 8 * kMaxStoppingCases));
  }
  // A gradient callback may communicate, so it is called in a fixed order on the caller's thread.
  const bool is_sequential = hook || options.callbacks.on_gradients;
  std::vector<double> losses;
  // On vectors, the ranking of whole classes keeps improving after the log loss has levelled off.
  const double tolerance = uses_cosine(*members.front().metric) ? 0.08 : 0;
  std::optional<Snapshot> best;
  double best_loss = std::numeric_limits<double>::infinity();
  int64_t best_epoch = 0;
  for (int64_t epoch = 1; epoch <= options.epochs; ++epoch) {
    std::vector<double> member_losses(members.size());
    std::vector<ValidationOutputs> outputs(members.size());
    for (int64_t index = 0; is_sequential && index < count; ++index)
      member_losses[index] = runs[index].run_epoch();
    for_each_member(count, rows.features().device(), [&](int64_t index) {
      if (!is_sequential) member_losses[index] = runs[index].run_epoch();
      // The scale is fitted later, so overconfidence alone does not stop training.
      const double scale = members[index].metric->options().scale;
      outputs[index] =
          validation_sets[index].predict(*members[index].metric, members[index].get_adaptation(),
                                         {0.7 * scale, scale, 1.5 * scale});
    });
    losses.push_back(std::reduce(member_losses.begin(), member_losses.end()) /
                     static_cast<double>(count));
    const auto loss = ValidationOutputs::concatenate(outputs).compute_losses().min().item<double>();
    if (loss < best_loss * (1 + tolerance) || !best) {
      best.emplace(parameters);
      std::tie(best_loss, best_epoch) = std::pair(std::min(loss, best_loss), epoch);
    }
    const auto& on_epoch = options.callbacks.on_epoch;
    if ((on_epoch && !on_epoch({epoch, options.epochs, losses.back()})) ||
        (options.patience > 0 && epoch - best_epoch >= options.patience + best_epoch / 4) ||
        std::chrono::steady_clock::now() >= deadline)
      break;
  }
  if (best) best->restore();
  for (const Member& member : members) member.metric->zero_grad();
  return losses;
}

}  // namespace ccosil::detail
