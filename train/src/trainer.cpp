#include <c10/util/ScopeExit.h>
#include <ccosil/detail/autograd_graph.h>
#include <ccosil/detail/checks.h>
#include <ccosil/train/trainer.h>

#include <algorithm>

#include "model_selection/early_stopping.h"
#include "training_run.h"

namespace ccosil {
namespace {

using Tensors = std::vector<torch::Tensor>;

using detail::get_trainable_parameters;

/// Throws if `similarity` depends on a tensor that training could not update.
void check_trainable(Similarity& similarity, const torch::Tensor& rows, const Tensors& parameters) {
  require(std::ranges::none_of(parameters, &torch::Tensor::is_inference),
          "the similarity was created under InferenceMode, so its parameters cannot be trained");
  const torch::AutoGradMode record(true);
  similarity.eval();
  const auto embedded = similarity.embed(rows.slice(0, 0, 2));
  const auto values = similarity.compute_ranking_scores(embedded, embedded);
  if (values.defined()) detail::check_registered_leaves(values, parameters);
}

}  // namespace

Trainer::Trainer(SimilarityPtr similarity, TrainerOptions options, ObjectivePtr objective)
    : similarity_(std::move(similarity)),
      options_(std::move(options)),
      objective_(std::move(objective)) {
  require(similarity_ && objective_,
          "a trainer needs a similarity and an objective, but got a null pointer");
  require(options_.epochs >= 0, "epochs must be 0 or more, not {}", options_.epochs);
  require(options_.batch_size >= 1, "the batch size must be at least 1, not {}",
          options_.batch_size);
  require(options_.learning_rate > 0 && options_.learning_rate <= 1e30,
          "the learning rate must be above 0 and finite, not {}", options_.learning_rate);
  require(options_.cases_per_step == 0 || options_.cases_per_step >= 2,
          "cases_per_step must be at least 2, or 0 for all, not {}", options_.cases_per_step);
  require(options_.penalty >= 0 && options_.patience >= 0 && options_.steps_per_epoch >= 0,
          "the penalty, the patience and the steps per epoch must be 0 or more");
  require(options_.weight_decay >= 0 && options_.averaging >= 0,
          "`weight_decay` and `averaging` must be 0 or more");
  if (options_.device) check_device(*options_.device);
}

std::vector<double> Trainer::fit(const torch::Tensor& x, const torch::Tensor& y) {
  return fit(CaseBase(x, y));
}

std::vector<double> Trainer::fit(const CaseBase& rows) {
  detail::check_two_classes(rows);
  return fit(*make_supervision(rows));
}

std::vector<double> Trainer::fit(const torch::Tensor& x, const Relations& relations) {
  detail::check_float_matrix(x, "the rows");
  return fit(*make_supervision(CaseBase(x, torch::zeros({x.size(0)}, torch::kLong)), relations));
}

std::vector<double> Trainer::fit(const Supervision& supervision) {
  require(!c10::InferenceMode::is_enabled(), "training needs gradients, and InferenceMode is on");
  const CaseBase& given_rows = supervision.cases();
  const torch::Device device = options_.device.value_or(given_rows.features().device());
  similarity_->to(device);
  objective_->to(device);
  if (options_.epochs == 0) return {};
  const CaseBase rows = given_rows.detach().to(device);
  Tensors parameters = get_trainable_parameters(*similarity_);
  check_trainable(*similarity_, rows.features(), parameters);
  if (parameters.empty()) return {};
  objective_->prepare(*similarity_, rows);
  std::ranges::copy(get_trainable_parameters(*objective_), std::back_inserter(parameters));

  const detail::Snapshot start(parameters);
  const auto cleanup = c10::make_scope_exit([&] {
    similarity_->eval();
    similarity_->zero_grad();
    objective_->zero_grad();
  });
  try {
    return run(*supervision.with_cases(rows));
  } catch (...) {
    start.restore();
    throw;
  }
}

std::vector<double> Trainer::run(const Supervision& supervision) {
  const auto& on_epoch = options_.callbacks.on_epoch;
  detail::EarlyStopping stopping(supervision, options_);
  detail::TrainingRun run(similarity_, objective_,
                          stopping.training_supervision().make_sampler(
                              {options_.batch_size, options_.steps_per_epoch,
                               options_.cases_per_step, options_.leave_out, options_.seed}),
                          options_, supervision.cases().size());
  std::vector<double> losses;
  for (int64_t epoch = 1; epoch <= options_.epochs; ++epoch) {
    losses.push_back(run.run_epoch());
    if (on_epoch && !on_epoch({epoch, options_.epochs, losses.back()})) break;
    if (stopping.should_stop(*similarity_, *objective_, run.parameters())) break;
  }
  stopping.restore_best();
  return losses;
}

}  // namespace ccosil
