#pragma once

#include <ccosil/objectives/objective.h>

#include <memory>

namespace ccosil {

/// The fields are as in `TrainerOptions`.
struct SamplerOptions {
  int64_t batch_size = 64;
  int64_t steps_per_epoch = 0;
  int64_t cases_per_step = 0;
  bool leave_out = true;
  uint64_t seed = 0;
};

/// Draws the queries and the cases of each training step. Random orders are drawn on the CPU
/// between epochs, so they are the same on every device, and a step never waits for the device.
class BatchSampler {
 public:
  BatchSampler() = default;
  BatchSampler(const BatchSampler&) = delete;
  BatchSampler& operator=(const BatchSampler&) = delete;
  virtual ~BatchSampler() = default;

  [[nodiscard]] virtual int64_t steps_per_epoch() const = 0;
  virtual void start_epoch() = 0;
  /// `index` counts from 0 within the epoch.
  virtual Step draw_step(int64_t index) = 0;
};

/// A sampler of labelled rows. If all of them are cases, an epoch takes each once as a query.
///
/// With `cases_per_step`, the rows form a ring of small same-class clusters. A step's cases are a
/// random window of it, and its queries are spread over that window. So every row is equally
/// likely, and a query has same-class cases even if its class is rare or one of thousands.
std::unique_ptr<BatchSampler> make_row_sampler(const CaseBase& rows, const SamplerOptions& options);

/// A sampler of the `rows` at the int64 CPU `indices`, whose steps have their cases as queries.
/// Each batch has the class proportions of those rows. It ignores `cases_per_step` and `leave_out`.
std::unique_ptr<BatchSampler> make_in_batch_sampler(const CaseBase& rows,
                                                    const torch::Tensor& indices,
                                                    const SamplerOptions& options);

}  // namespace ccosil
