#include "cli/input.h"
#include "cli/output/console.h"
#include "distributed/fit.h"
#include "distributed/options.h"
#include "train.h"

namespace ccosil::cli {

void Train::run_distributed() const {
  distributed::check_read_options(read_options);
  const distributed::Communicator communicator;
  try {
    FitOptions options = fit_arguments.make_options();
    if (communicator.rank() == 0) check_output_path();
    const auto shard = distributed::read_shard(communicator, data_paths, read_options);
    log_dataset_summary(shard, std::format("rank {}: ", communicator.rank()));
    const auto sample = distributed::gather_sample(
        communicator, shard, max_case_count.value_or(distributed::kDefaultMaxCaseCount),
        options.seed);
    options.classifier = fit_arguments.make_classifiers(sample.labels).front();
    options.validation = read_validation_data(sample);
    check_split_kind(split_kind, options);
    // Each rank's last step is a collective call, so rank 0 saves only if all have finished.
    const auto [model, bytes_per_step] = distributed::fit(communicator, shard, sample, options);
    if (communicator.rank() != 0) return;
    log_message(std::format("{} ranks ended with identical parameters; each sent {} bytes a step",
                            communicator.size(), bytes_per_step));
    save_model(model);
  } catch (const std::exception& error) {
    log_message(std::format("error: rank {}: {}", communicator.rank(), format_error(error)));
    distributed::Communicator::abort();
  }
}

}  // namespace ccosil::cli
