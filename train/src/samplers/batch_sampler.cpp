#include <ccosil/core/groups.h>
#include <ccosil/core/tensors.h>
#include <ccosil/samplers/batch_sampler.h>

#include <random>

namespace ccosil {
namespace {

/// What both samplers of labelled rows share.
class RowSampler : public BatchSampler {
 public:
  [[nodiscard]] int64_t steps_per_epoch() const override { return step_count_; }

 protected:
  RowSampler(const CaseBase& rows, const SamplerOptions& options, int64_t case_count)
      : rows_(rows),
        groups_(rows),
        batch_size_(std::min(options.batch_size, case_count)),
        step_count_((rows.size() + batch_size_ - 1) / batch_size_),
        leave_out_(options.leave_out),
        generator_(create_generator(options.seed)) {
    if (options.steps_per_epoch > 0) step_count_ = std::min(step_count_, options.steps_per_epoch);
  }

  /// `own_rows` are indices into `cases`.
  [[nodiscard]] Step make_step(const torch::Tensor& queries, CaseBase cases,
                               const torch::Tensor& own_rows) const {
    return {rows_.features().index_select(0, queries),
            rows_.codes().index_select(0, queries),
            std::move(cases),
            own_rows,
            {.left_out = leave_out_ ? own_rows : torch::Tensor(), .check = false},
            rows_.is_regression() ? rows_.outcomes().index_select(0, queries) : torch::Tensor()};
  }

  CaseBase rows_;
  GroupIndex groups_;
  int64_t batch_size_;
  int64_t step_count_;
  bool leave_out_;
  at::Generator generator_;
};

class ShuffleSampler final : public RowSampler {
 public:
  ShuffleSampler(const CaseBase& rows, const SamplerOptions& options)
      : RowSampler(rows, options, rows.size()) {}

  void start_epoch() override {
    order_ = random_permutation(rows_.size(), generator_).to(rows_.codes().device());
  }

  Step draw_step(int64_t index) override {
    const auto queries = order_.slice(0, index * batch_size_, (index + 1) * batch_size_);
    return make_step(queries, rows_, groups_.left_out(queries));
  }

 private:
  torch::Tensor order_;
};

class ClusterSampler final : public RowSampler {
 public:
  ClusterSampler(const CaseBase& rows, const SamplerOptions& options)
      : RowSampler(rows, options, options.cases_per_step),
        window_size_(options.cases_per_step),
        random_(options.seed) {}

  void start_epoch() override {
    // Building a ring is expensive, so it is reused until each row has been drawn this often.
    constexpr int64_t kDrawsPerRow = 10;
    if (!ring_.defined() || drawn_count_ >= kDrawsPerRow * rows_.size()) build_ring();
  }

  Step draw_step(int64_t /*index*/) override {
    const int64_t first = draw_below(rows_.size());
    const int64_t stride = window_size_ / batch_size_;
    const auto queries = ring_.as_strided({batch_size_}, {stride}, first + draw_below(stride));
    drawn_count_ += window_size_;
    const auto own_rows = groups_.left_out(queries);
    const auto offsets = (ring_indices_.take(own_rows) - first).remainder_(rows_.size());
    return make_step(queries, rows_.select(ring_.narrow(0, first, window_size_)),
                     offsets.masked_fill((offsets >= window_size_) | (own_rows < 0), -1));
  }

 private:
  int64_t draw_below(int64_t limit) {
    return static_cast<int64_t>(random_() % static_cast<uint64_t>(limit));
  }

  void build_ring() {
    constexpr int64_t kClusterSize = 8;
    const int64_t row_count = rows_.size();
    const auto device = rows_.codes().device();
    const auto shuffled = random_permutation(row_count, generator_).to(device);
    const auto by_class = shuffled.take(stable_argsort(rows_.codes().take(shuffled)));
    const auto clusters =
        random_permutation((row_count + kClusterSize - 1) / kClusterSize, generator_).to(device);
    const auto indices =
        (clusters.unsqueeze(1) * kClusterSize + torch::arange(kClusterSize, device)).flatten();
    const auto ring = by_class.take(indices.masked_select(indices < row_count));
    ring_ = ring.repeat({2});
    ring_indices_ = torch::empty_like(ring).scatter_(0, ring, torch::arange(row_count, device));
    drawn_count_ = 0;
  }

  int64_t window_size_;
  std::mt19937_64 random_;
  /// Repeated once, so that every window is contiguous.
  torch::Tensor ring_;
  /// Each row's index in the ring.
  torch::Tensor ring_indices_;
  int64_t drawn_count_ = 0;
};

}  // namespace

std::unique_ptr<BatchSampler> make_row_sampler(const CaseBase& rows,
                                               const SamplerOptions& options) {
  if (options.cases_per_step > 0 && options.cases_per_step < rows.size())
    return std::make_unique<ClusterSampler>(rows, options);
  return std::make_unique<ShuffleSampler>(rows, options);
}

}  // namespace ccosil
