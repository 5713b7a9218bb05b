#include "fit.h"

#include <ccosil/core/error.h>
#include <ccosil/core/tensors.h>
#include <torch/cuda.h>

namespace ccosil::distributed {
namespace {

/// How far beyond the sample's range a shard's value may be.
constexpr double kMaxRangeFactor = 20;

/// This rank's training rows, with their case IDs. The shards are redistributed, so that every rank
/// has the same class proportions however the files were sorted.
CaseBase make_local_cases(const Communicator& communicator, const io::Dataset& shard,
                          const RunInputs& run) {
  const CaseBase& sample = run.rows;
  const auto& values = shard.labels.values();
  const auto order = stable_argsort(values);
  const auto redistribute = [&](const torch::Tensor& x) {
    return communicator.redistribute_rows(x.index_select(0, order));
  };
  auto features = run.preprocessor->transform(shard.table, sample.features().scalar_type());
  // The clipping bounds know only the sample's outliers.
  const auto bound = kMaxRangeFactor * sample.features().abs().amax(0).cpu();
  const auto x = redistribute(features.clamp_(-bound, bound));
  const auto y = redistribute(sample.is_regression() ? values : sample.encode(values).cpu());
  const auto case_ids = redistribute(shard.labels.case_ids());
  require(torch::cat(communicator.gather(torch::tensor({y.size(0)}))).min().item<int64_t>() >= 2,
          "there are too few rows for {} ranks", communicator.size());
  return (sample.is_regression() ? CaseBase::from_regression_targets(x, y)
                                 : CaseBase(x, y, sample.classes()))
      .with_case_ids(case_ids)
      .to(sample.features().device());
}

/// The indices of the `local` rows that do not validate `run`. Every rank gets the same number, and
/// so takes the same number of steps.
torch::Tensor select_training_indices(const Communicator& communicator, const CaseBase& local,
                                      const RunInputs& run) {
  const auto is_validation =
      torch::ones({run.rows.size()}, torch::kBool).index_fill_(0, run.indices, false);
  auto is_excluded =
      torch::isin(local.case_ids().cpu(), run.rows.case_ids().cpu().masked_select(is_validation));
  if (local.is_regression()) {
    // As above, a target far beyond those of the sample is a mistyped one.
    const auto [minimum, maximum] = run.rows.outcomes().aminmax();
    is_excluded |=
        ((local.outcomes() - minimum).abs() > kMaxRangeFactor * (maximum - minimum)).cpu();
  }
  const auto indices = (~is_excluded).nonzero().squeeze(1);
  const auto count =
      torch::cat(communicator.gather(torch::tensor({indices.size(0)}))).min().item<int64_t>();
  require(count >= 2, "there are too few rows for {} ranks", communicator.size());
  return indices.slice(0, 0, count);
}

void check_identical_parameters(const Communicator& communicator, const Similarity& similarity) {
  const auto all = communicator.gather(flatten_tensors(get_state_tensors(similarity)));
  require<TrainingError>(
      std::ranges::all_of(all,
                          [&](const auto& parameters) { return parameters.equal(all.front()); }),
      "the ranks hold different parameters; run them on machines of one kind, with the same "
      "`threads`");
}

}  // namespace

FitResult fit(const Communicator& communicator, const io::Dataset& shard, const io::Dataset& sample,
              FitOptions options) {
  require(options.patience == 0,
          "`patience` cannot be used with `distributed`, where all ranks must stop together");
  require(std::isinf(options.time_limit) && !options.class_weight && options.time_column.empty(),
          "`time_limit`, `class_weight` and `time` cannot be used with `distributed`");
  if (options.device && options.device->is_cuda() && !options.device->has_index())
    options.device->set_index(
        static_cast<c10::DeviceIndex>(communicator.local_rank() % torch::cuda::device_count()));

  int64_t bytes_per_step = 0;
  std::optional<CaseBase> local_cases;
  options.run_hook = [&](RunInputs& run) {
    if (!local_cases) local_cases = make_local_cases(communicator, shard, run);
    const bool is_validated = run.indices.size(0) < run.rows.size();
    run.indices = select_training_indices(communicator, *local_cases, run);
    run.rows = *local_cases;
    TrainerOptions& local = run.options;
    // The ranks split each batch, so the steps are those of one process. The batches of a validated
    // run are also its cases, and keep their size.
    if (!is_validated)
      local.batch_size = (local.batch_size + communicator.size() - 1) / communicator.size();
    // The trainer divides the penalty by its own row count.
    local.penalty /= communicator.size();
    local.seed += static_cast<uint64_t>(communicator.rank()) << 32U;
    local.callbacks.on_gradients = [&](const std::vector<torch::Tensor>& gradients) {
      communicator.average(gradients);
      bytes_per_step = 0;
      for (const auto& gradient : gradients)
        bytes_per_step += gradient.numel() * int64_t{sizeof(double)};
    };
  };
  Model model = ccosil::fit(sample.table, sample.labels, options);
  check_identical_parameters(communicator, *model.similarity());
  return {std::move(model), bytes_per_step};
}

}  // namespace ccosil::distributed
