#include <ccosil/core/groups.h>
#include <ccosil/core/tensors.h>
#include <ccosil/samplers/batch_sampler.h>

#include <algorithm>
#include <random>

namespace ccosil {
namespace {

class InBatchSampler final : public BatchSampler {
 public:
  InBatchSampler(const CaseBase& rows, const torch::Tensor& indices, const SamplerOptions& options)
      : rows_(rows),
        indices_by_class_(static_cast<size_t>(rows.class_count())),
        row_count_(indices.size(0)),
        batch_size_(std::min(options.batch_size, row_count_)),
        step_count_(options.steps_per_epoch > 0 ? options.steps_per_epoch
                                                : row_count_ / batch_size_),
        random_(options.seed) {
    for (const auto& [index, code] : std::views::zip(
             to_vector<int64_t>(indices), to_vector<int64_t>(rows.codes().cpu().take(indices))))
      indices_by_class_[code].push_back(index);
  }

  [[nodiscard]] int64_t steps_per_epoch() const override { return step_count_; }

  void start_epoch() override {
    const int64_t count = step_count_ * batch_size_;
    while (std::ssize(queue_) - next_ < count) append_pass();
    batches_ = torch::tensor(at::IntArrayRef(queue_).slice(next_, count))
                   .view({step_count_, batch_size_})
                   .to(rows_.codes().device());
    next_ += count;
  }

  Step draw_step(int64_t index) override {
    const CaseBase batch = rows_.select(batches_[index]);
    auto own_rows = torch::arange(batch_size_, batches_.options()).unsqueeze(1);
    if (const auto& groups = batch.groups(); groups.defined())
      own_rows = torch::where(groups == groups.unsqueeze(1), own_rows.t(), -1);
    return {
        batch.features(), batch.codes(), batch, own_rows, {.left_out = own_rows, .check = false},
        batch.outcomes()};
  }

 private:
  /// Queues the rows in a random order, in which each class is evenly spread. A class that is rare
  /// comes in clusters, so that its rows have cases of their own class in their batch.
  void append_pass() {
    constexpr int64_t kClusterSize = 4;
    queue_.erase(queue_.begin(), queue_.begin() + std::exchange(next_, 0));
    std::vector<std::pair<double, int64_t>> order;
    order.reserve(static_cast<size_t>(row_count_));
    for (auto& indices : indices_by_class_) {
      std::ranges::shuffle(indices, random_);
      const int64_t size = std::ssize(indices);
      const bool is_rare = !rows_.is_regression() && size * batch_size_ < kClusterSize * row_count_;
      const int64_t cluster_count = is_rare ? std::max<int64_t>(1, size / kClusterSize) : size;
      const auto phase = std::generate_canonical<double, 53>(random_);
      for (const auto [rank, index] : std::views::enumerate(indices)) {
        const int64_t cluster = rank * cluster_count / size;
        order.emplace_back(
            (static_cast<double>(cluster) + phase) / static_cast<double>(cluster_count), index);
      }
    }
    std::ranges::sort(order);
    // Whole batches only, so that no batch holds a row twice. The omitted rows differ by pass.
    std::ranges::rotate(order, order.begin() + static_cast<int64_t>(random_() % order.size()));
    queue_.append_range(order | std::views::values |
                        std::views::take(row_count_ - (row_count_ % batch_size_)));
  }

  CaseBase rows_;
  std::vector<std::vector<int64_t>> indices_by_class_;
  int64_t row_count_;
  int64_t batch_size_;
  int64_t step_count_;
  std::mt19937_64 random_;
  std::vector<int64_t> queue_;
  int64_t next_ = 0;
  /// The epoch's indices, `[steps, batch_size]`.
  torch::Tensor batches_;
};

}  // namespace

std::unique_ptr<BatchSampler> make_in_batch_sampler(const CaseBase& rows,
                                                    const torch::Tensor& indices,
                                                    const SamplerOptions& options) {
  return std::make_unique<InBatchSampler>(rows, indices, options);
}

}  // namespace ccosil
