#include <ccosil/core/tensors.h>
#include <ccosil/samplers/supervision.h>

namespace ccosil {
namespace {

/// The step of the int64 `[m, 3]` `indices`, as in `Relations`. It never synchronizes.
Step make_relation_step(const CaseBase& rows, const torch::Tensor& indices, bool are_triplets) {
  const auto columns = indices.unbind(1);
  const auto own = torch::arange(indices.size(0), indices.options());
  const auto partners =
      are_triplets ? torch::cat({columns[1], columns[2]}) : columns[1].maximum(columns[2]);
  const auto positives = own.masked_fill(columns[1] < 0, -1);
  const auto negatives = are_triplets ? own + indices.size(0) : own.masked_fill(columns[2] < 0, -1);
  const auto is_own =
      torch::arange(partners.size(0), own.options()) % indices.size(0) == own.unsqueeze(1);
  return {
      .queries = rows.features().index_select(0, columns[0]),
      .codes = torch::zeros_like(own),
      .cases = rows.select(partners),
      .own_rows = torch::full_like(own, -1).unsqueeze(1),
      .options = {.check = false},
      .positives = positives,
      .negatives = negatives,
      .is_repeat = ((partners == columns[0].unsqueeze(1)) | (partners == columns[1].unsqueeze(1))) &
                   ~is_own};
}

bool has_triplets(const Relations& relations) {
  return (relations.indices() >= 0).all().item<bool>();
}

class RelationSampler final : public BatchSampler {
 public:
  RelationSampler(CaseBase rows, const Relations& relations, const SamplerOptions& options)
      : rows_(std::move(rows)),
        indices_(relations.indices()),
        are_triplets_(has_triplets(relations)),
        batch_size_(std::min(options.batch_size, relations.size())),
        step_count_(options.steps_per_epoch > 0
                        ? options.steps_per_epoch
                        : (relations.size() + batch_size_ - 1) / batch_size_),
        generator_(create_generator(options.seed)) {}

  [[nodiscard]] int64_t steps_per_epoch() const override { return step_count_; }

  void start_epoch() override {
    const int64_t count = step_count_ * batch_size_;
    std::vector<torch::Tensor> passes;
    for (int64_t drawn = 0; drawn < count; drawn += indices_.size(0))
      passes.push_back(random_permutation(indices_.size(0), generator_));
    auto batches = indices_.index_select(0, torch::cat(passes).slice(0, 0, count));
    // Being similar is symmetric, so half of the time the positive is the anchor of a pair.
    if (!are_triplets_) {
      const auto swaps = (torch::rand({count}, generator_) < 0.5) & (batches.select(1, 1) >= 0);
      batches = torch::where(swaps.unsqueeze(1), batches.index_select(1, torch::tensor({1, 0, 2})),
                             batches);
    }
    batches_ = batches.view({step_count_, batch_size_, 3}).to(rows_.codes().device());
  }

  Step draw_step(int64_t index) override {
    return make_relation_step(rows_, batches_[index], are_triplets_);
  }

 private:
  CaseBase rows_;
  torch::Tensor indices_;
  bool are_triplets_;
  int64_t batch_size_;
  int64_t step_count_;
  at::Generator generator_;
  torch::Tensor batches_;
};

class RelationSupervision final : public Supervision {
 public:
  RelationSupervision(CaseBase rows, Relations relations)
      : Supervision(std::move(rows)), relations_(std::move(relations)) {}

  [[nodiscard]] SupervisionPtr with_cases(CaseBase cases) const override {
    return make_supervision(std::move(cases), relations_);
  }

  [[nodiscard]] double compute_error(const Classifier& /*predictor*/) const override {
    fail("pairs and triplets have no labels to score a predictor on");
  }

  [[nodiscard]] std::unique_ptr<BatchSampler> make_sampler(
      const SamplerOptions& options) const override {
    return std::make_unique<RelationSampler>(cases(), relations_, options);
  }

  /// Holds a tenth of the rows, or of the groups, out with every relation that names one of them.
  [[nodiscard]] std::optional<Holdout> make_holdout(uint64_t seed) const override {
    constexpr int64_t kMaxValidationCount = 1024;
    constexpr int64_t kMinValidationCount = 10;
    // The labels must not decide which rows are held out.
    const auto unlabelled = CaseBase(cases().features(), torch::zeros_like(cases().codes()))
                                .with_groups(cases().groups());
    const auto folds = RelationSupervision(unlabelled, relations_).make_folds(10, seed);
    if (folds.empty()) return std::nullopt;
    const auto is_held_out = torch::isin(relations_.indices(), folds.front().test).any(1);
    const Relations training = relations_.select(~is_held_out);
    const auto held_out = relations_.select(is_held_out).indices();
    if (held_out.size(0) < kMinValidationCount || training.size() < held_out.size(0))
      return std::nullopt;
    const auto sample = random_permutation(held_out.size(0), create_generator(seed))
                            .slice(0, 0, kMaxValidationCount);
    return Holdout{
        make_supervision(cases(), training),
        make_relation_step(cases(), held_out.index_select(0, sample).to(cases().codes().device()),
                           has_triplets(relations_))};
  }

 private:
  Relations relations_;
};

}  // namespace

SupervisionPtr make_supervision(CaseBase rows, const Relations& relations) {
  relations.check_rows(rows.size());
  return std::make_unique<RelationSupervision>(std::move(rows), relations);
}

}  // namespace ccosil
