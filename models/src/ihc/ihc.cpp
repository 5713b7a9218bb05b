#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/detail/fingerprint.h>
#include <ccosil/ihc/ihc.h>
#include <ccosil/ihc/ihc_classifier.h>

#include "sample_store.h"

namespace ccosil {
namespace {

using detail::IhcUpdateRule;

IhcOptions validate_ihc_options(const IhcOptions& options) {
  require(options.memory >= 1 && options.memory <= 1'000'000'000,
          "IHC's `memory` must be at least 1 and at most 1000000000, got {}", options.memory);
  require(options.gravity >= 0 && std::isfinite(options.gravity),
          "gravity must be 0 or more, not {}", options.gravity);
  require(options.horizon.value_or(0) >= 0, "the horizon must be 0 or more, not {}",
          options.horizon.value_or(0));
  return options;
}

std::vector<IhcUpdateRule::Sample> get_samples(const IhcState& state, int64_t memory) {
  const int64_t count = state.features.size(0);
  require(count <= memory, "the memory must hold the {} samples that are stored already, not {}",
          count, memory);
  for (const auto& part : {state.labels, state.hits, state.trials, state.arrivals})
    detail::check_integer_vector(part, count, "each part of the state");
  require(state.radii.sizes() == at::IntArrayRef{count},
          "the state must have a radius for each sample");
  const auto integer_fields =
      torch::stack({state.labels, state.hits, state.trials, state.arrivals}, 1)
          .to(torch::kCPU, torch::kLong);
  const auto radii = state.radii.to(torch::kCPU, torch::kDouble);
  const auto rows = integer_fields.accessor<int64_t, 2>();
  int64_t arrival_count = 0;
  for (const auto& [label, seen] : state.seen) arrival_count += seen;
  std::vector<IhcUpdateRule::Sample> samples;
  for (int64_t i = 0; i < count; ++i) {
    const auto& sample = samples.emplace_back(rows[i][0], radii.accessor<double, 1>()[i],
                                              rows[i][1], rows[i][2], rows[i][3]);
    require(state.seen.contains(sample.label) && sample.radius >= 0 && sample.hits >= 1 &&
                sample.trials >= sample.hits && sample.arrival < arrival_count &&
                (i == 0 || sample.arrival > rows[i - 1][3]),
            "sample {} of the state is not one that IHC could have stored", i);
  }
  return samples;
}

}  // namespace

torch::Tensor IhcState::compute_effective_radii(double gravity) const {
  return gravity * (hits.to(torch::kDouble) / trials) * radii.nan_to_num(0, 0);
}

class Ihc::Learner {
 public:
  Learner(SimilarityPtr similarity, const IhcOptions& options, IhcUpdateRule rule)
      : similarity_(std::move(similarity)), options_(options), rule_(std::move(rule)) {
    require(similarity_ != nullptr, "IHC needs a similarity, but got a null pointer");
    similarity_->eval();
  }

  void start(const torch::Tensor& stored) {
    const c10::InferenceMode normal_tensors(false);
    const torch::NoGradGuard no_grad;
    store_.emplace(similarity_, stored.detach().clone());
    fingerprint_.emplace(get_state_tensors(*similarity_));
  }

  torch::Tensor run(const torch::Tensor& x, const torch::Tensor& y, const torch::Tensor& labelled,
                    bool predict) {
    // Larger blocks would compute more within-block pairs, and exceed the cache.
    constexpr int64_t kBlockRows = 32;
    // The store is updated in place by later calls, which an inference tensor would forbid.
    const c10::InferenceMode normal_tensors(false);
    const torch::NoGradGuard no_grad;
    check_similarity_unchanged();
    detail::check_float_matrix(x, "the rows");
    const int64_t count = x.size(0);
    detail::check_integer_vector(y, count, "the labels");
    if (labelled.defined()) detail::check_integer_vector(labelled, count, "labelled");
    if (!store_ || (size() == 0 && has_similarity_changed())) start(x.slice(0, 0, 0));
    detail::SampleStore& store = *store_;  // NOLINT(bugprone-unchecked-optional-access)
    const auto [rows, embedded] = store.prepare(x);
    const auto labels = y.to(torch::kCPU, torch::kLong).contiguous();
    const auto is_labelled = labelled.defined()
                                 ? labelled.to(torch::kCPU, torch::kBool).contiguous()
                                 : torch::ones({count}, torch::kBool);
    auto predictions = torch::empty_like(labels);
    const auto* const label_values = labels.const_data_ptr<int64_t>();
    const auto* const is_learned = is_labelled.const_data_ptr<bool>();
    auto* const predicted = predictions.data_ptr<int64_t>();
    for (int64_t i = 0; i < count; ++i) {
      if (i % kBlockRows == 0)
        store.begin_block(rows, embedded, i, std::min(kBlockRows, count - i), rule_.size());
      store.select_arrival(i % kBlockRows);
      if (predict) predicted[i] = rule_.predict(store.get_arrival_distances());
      if (is_learned[i]) rule_.learn(label_values[i], store);
    }
    return predictions.to(x.device());
  }

  [[nodiscard]] IhcState state() const {
    std::vector<int64_t> integer_fields;
    std::vector<double> radii;
    for (const auto& [arrival, slot] : rule_.slots()) {
      const auto sample = rule_[slot];
      integer_fields.insert(integer_fields.end(), {static_cast<int64_t>(slot), sample.label,
                                                   sample.hits, sample.trials, arrival});
      radii.push_back(sample.radius);
    }
    const auto parts =
        torch::tensor(integer_fields, torch::kLong).view({size(), 5}).t().contiguous().unbind();
    return {store_ ? store_->features().index_select(0, parts[0]) : torch::empty({0, 0}),
            parts[1],
            torch::tensor(radii, torch::kDouble),
            parts[2],
            parts[3],
            parts[4],
            rule_.seen()};
  }

  [[nodiscard]] torch::Tensor predict(const torch::Tensor& queries) const {
    require(size() > 0, "IHC has stored no sample yet, so it cannot predict");
    check_similarity_unchanged();
    return IhcClassifier(similarity_, state(), options_).predict(queries);
  }

  [[nodiscard]] int64_t size() const { return static_cast<int64_t>(rule_.size()); }

 private:
  [[nodiscard]] bool has_similarity_changed() const {
    return fingerprint_ && !fingerprint_->matches(get_state_tensors(*similarity_));
  }

  void check_similarity_unchanged() const {
    require(size() == 0 || !has_similarity_changed(),
            "the similarity has changed since IHC stored its samples, so their radii are invalid; "
            "learn them again in a new Ihc");
  }

  SimilarityPtr similarity_;
  IhcOptions options_;
  IhcUpdateRule rule_;
  std::optional<detail::SampleStore> store_;
  std::optional<detail::Fingerprint> fingerprint_;
};

Ihc::Ihc(SimilarityPtr similarity, const IhcOptions& options)
    : learner_(std::make_unique<Learner>(std::move(similarity), options,
                                         IhcUpdateRule(validate_ihc_options(options)))) {}

Ihc::Ihc(SimilarityPtr similarity, const IhcOptions& options, const IhcState& state)
    : learner_(std::make_unique<Learner>(
          std::move(similarity), options,
          IhcUpdateRule(options, get_samples(state, validate_ihc_options(options).memory),
                        state.seen))) {
  if (size() > 0) learner_->start(state.features);
}

Ihc::Ihc(Ihc&& other) noexcept = default;
Ihc& Ihc::operator=(Ihc&& other) noexcept = default;
Ihc::~Ihc() = default;

void Ihc::learn(const torch::Tensor& x, const torch::Tensor& y) {
  learner_->run(x, y, {}, /*predict=*/false);
}

torch::Tensor Ihc::predict_then_learn(const torch::Tensor& x, const torch::Tensor& y,
                                      const torch::Tensor& labelled) {
  return learner_->run(x, y, labelled, /*predict=*/true);
}

torch::Tensor Ihc::predict(const torch::Tensor& queries) const {
  return learner_->predict(queries);
}

int64_t Ihc::size() const { return learner_->size(); }

IhcState Ihc::state() const { return learner_->state(); }

}  // namespace ccosil
