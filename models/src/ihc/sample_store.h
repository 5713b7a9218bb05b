#pragma once

#include <ccosil/similarity.h>

#include "update_rule.h"

namespace ccosil::detail {

/// The features of IHC's stored samples, and their distances to a block of arriving rows.
///
/// One call of the similarity serves a whole block: it compares each row with the slots and with
/// the other rows, and those columns are copied to a slot's when a row is stored.
class SampleStore final : public SampleDistances {
 public:
  /// `stored` are the rows in the first slots. They fix the feature count and the dtype.
  SampleStore(SimilarityPtr similarity, const torch::Tensor& stored);

  /// Checks `rows`, and returns them on the CPU in the store's dtype, with their embeddings.
  [[nodiscard]] std::pair<torch::Tensor, torch::Tensor> prepare(const torch::Tensor& rows) const;

  /// Starts a block of `count` prepared rows from `first` on, when `slot_count` slots are in use.
  void begin_block(const torch::Tensor& rows, const torch::Tensor& embedded, int64_t first,
                   int64_t count, size_t slot_count);
  /// Makes the block's row `index` the arriving sample. Rows come in order.
  void select_arrival(int64_t index);

  DistanceRow get_arrival_distances() override;
  DistanceRow compute_slot_distances(size_t slot) override;
  void store(size_t slot) override;
  void move(size_t from, size_t to) override;

  [[nodiscard]] const torch::Tensor& features() const { return features_; }

 private:
  /// Distances from embedded rows to `compared_rows_`.
  [[nodiscard]] torch::Tensor compute_distances(const torch::Tensor& embedded) const;
  void reserve(int64_t slot_count);
  /// Copies a buffer row's features, and its distances to the block's remaining rows.
  void copy(int64_t from, int64_t to);

  SimilarityPtr similarity_;
  torch::Device device_;
  // Buffer layout: the slots, spare slots for the block's rows to be stored, then the block's rows.
  torch::Tensor features_;
  torch::Tensor embedded_;
  int64_t first_row_ = 0;
  int64_t arrival_ = 0;
  /// A view of `embedded_`, up to the block's end.
  torch::Tensor compared_rows_;
  /// The embedded row of an evicted sample.
  torch::Tensor evicted_row_;
  torch::Tensor block_;
  torch::Tensor slot_distances_;
  DistanceRow arrival_row_{};
  std::vector<float> rounded_arrival_row_;
  std::vector<float> rounded_slot_row_;
};

}  // namespace ccosil::detail
