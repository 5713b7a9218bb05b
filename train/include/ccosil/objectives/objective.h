#pragma once

#include <ccosil/core/case_base.h>
#include <ccosil/core/query_options.h>
#include <ccosil/similarity.h>

namespace ccosil {

/// The input of one training step. All tensors are on the training device.
struct Step {
  /// `[m, d]`, and their class codes.
  torch::Tensor queries;
  torch::Tensor codes;
  CaseBase cases;
  /// Each query's own row among the cases, and the rows of its group: `[m, g]`, padded with −1.
  torch::Tensor own_rows;
  /// To pass on to the energies.
  QueryOptions options;
  /// The queries' regression targets. Undefined for classification.
  torch::Tensor outcomes{};
  /// For `Relations`, int64 `[m]`: the index among the cases of each query's positive and of its
  /// negative, or −1.
  torch::Tensor positives{};
  torch::Tensor negatives{};
  /// For those, boolean `[m, n]`: the other cases that are the same row as the query or its
  /// positive.
  torch::Tensor is_repeat{};
};

/// A step for a training loop of your own: `rows` against the labelled `cases`, or without those
/// against each other. Half-precision rows become float32.
Step make_batch_step(const torch::Tensor& rows, const torch::Tensor& labels,
                     const torch::Tensor& cases = {}, const torch::Tensor& case_labels = {});

/// What a `Trainer` minimises. Any parameters that it registers are trained too.
class Objective : public torch::nn::Module {
 public:
  /// Called before training, with all the rows.
  virtual void prepare(const Similarity& /*similarity*/, const CaseBase& /*rows*/) {}

  /// The mean loss over the step's queries, as a scalar.
  virtual torch::Tensor loss(Similarity& similarity, const Step& step) = 0;
};

/// A trainer shares its objective with the caller.
using ObjectivePtr = std::shared_ptr<Objective>;

}  // namespace ccosil
