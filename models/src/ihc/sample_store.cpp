#include "sample_store.h"

#include <ccosil/detail/checks.h>

#include <cmath>

namespace ccosil::detail {
namespace {

// The tensors are read directly, because a tensor operation takes longer than a row does.

/// A row or a column of a matrix.
struct Line {
  const torch::Tensor* matrix;
  int64_t offset;
  int64_t step;
};

Line get_row(const torch::Tensor& matrix, int64_t row) {
  return {&matrix, row * matrix.stride(0), matrix.stride(1)};
}

/// Both matrices have the same dtype.
void copy_line(Line from, Line to, int64_t count) {
  const auto copy = [&]<class T>(T) {
    const T* const source = static_cast<const T*>(from.matrix->const_data_ptr()) + from.offset;
    T* const target = static_cast<T*>(to.matrix->data_ptr()) + to.offset;
    for (int64_t i = 0; i < count; ++i) target[i * to.step] = source[i * from.step];
  };
  from.matrix->scalar_type() == torch::kFloat ? copy(float{}) : copy(double{});
}

void copy_row(const torch::Tensor& source, int64_t from, const torch::Tensor& target, int64_t to) {
  copy_line(get_row(source, from), get_row(target, to), source.size(1));
}

/// Checks a row of a contiguous matrix. `rounded` receives the float32 copy of a float64 one.
DistanceRow read_row(const torch::Tensor& matrix, int64_t row, std::vector<float>& rounded) {
  const auto count = static_cast<size_t>(matrix.size(1));
  DistanceRow result{};
  bool is_finite = true;
  if (matrix.scalar_type() == torch::kFloat) {
    result.rounded = static_cast<float*>(matrix.data_ptr()) + (row * count);
    is_finite = are_distances_finite(result.rounded, count);
  } else {
    rounded.resize(count);
    result = {rounded.data(), static_cast<double*>(matrix.data_ptr()) + (row * count)};
    for (size_t slot = 0; slot < count; ++slot) {
      is_finite &= std::isfinite(result[slot]);
      result.set(slot, result[slot]);
    }
  }
  require(is_finite,
          "the similarity gave a distance that is NaN or infinite; check its parameters, and scale "
          "very large features");
  return result;
}

}  // namespace

SampleStore::SampleStore(SimilarityPtr similarity, const torch::Tensor& stored)
    : similarity_(std::move(similarity)),
      device_(similarity_->get_device_or(torch::kCPU)),
      features_(stored) {
  check_float_matrix(stored, "the rows");
  std::tie(features_, embedded_) = prepare(stored);
  evicted_row_ = embedded_.new_empty({1, embedded_.size(1)});
}

std::pair<torch::Tensor, torch::Tensor> SampleStore::prepare(const torch::Tensor& rows) const {
  check_float_matrix(rows, features_.size(1), "the rows");
  check_finite(rows, "rows");
  auto converted = rows.detach().to(torch::kCPU, features_.scalar_type());
  auto embedded = similarity_->embed(converted.to(device_)).cpu();
  check_float_matrix(embedded, "the embedded rows");
  require(!embedded_.defined() || (embedded.size(1) == embedded_.size(1) &&
                                   embedded.scalar_type() == embedded_.scalar_type()),
          "the similarity must embed all the rows with the same dtype and dimension count");
  return {converted.resolve_neg(), embedded.resolve_neg()};
}

torch::Tensor SampleStore::compute_distances(const torch::Tensor& embedded) const {
  // Even a no-op call of `to` is a significant part of the cost of one row.
  auto result = device_.is_cpu()
                    ? similarity_->distance(embedded, compared_rows_)
                    : similarity_->distance(embedded.to(device_), compared_rows_.to(device_)).cpu();
  check_float_matrix(result, compared_rows_.size(0), "the similarity's distances");
  require(result.size(0) == embedded.size(0),
          "the similarity's distances must have {} rows, not {}", embedded.size(0), result.size(0));
  return (result.is_neg() ? result.resolve_neg() : result).contiguous();
}

void SampleStore::reserve(int64_t slot_count) {
  const int64_t old_capacity = features_.size(0);
  if (slot_count <= old_capacity) return;
  const int64_t capacity = slot_count + (slot_count / 4);
  auto features = features_.new_zeros({capacity, features_.size(1)});
  // Column-major, which the distance kernels read fastest.
  auto embedded = embedded_.new_zeros({embedded_.size(1), capacity}).t();
  features.narrow(0, 0, old_capacity).copy_(features_);
  embedded.narrow(0, 0, old_capacity).copy_(embedded_);
  features_ = features;
  embedded_ = embedded;
}

void SampleStore::begin_block(const torch::Tensor& rows, const torch::Tensor& embedded,
                              int64_t first, int64_t count, size_t slot_count) {
  first_row_ = static_cast<int64_t>(slot_count) + count;
  reserve(first_row_ + count);
  for (int64_t i = 0; i < count; ++i) {
    copy_row(rows, first + i, features_, first_row_ + i);
    copy_row(embedded, first + i, embedded_, first_row_ + i);
    // The spare slots hold stale data from an earlier block, which must not fail the finiteness
    // check.
    copy_row(embedded, first + i, embedded_, first_row_ - count + i);
  }
  compared_rows_ = embedded_.narrow(0, 0, first_row_ + count);
  block_ = compute_distances(embedded.narrow(0, first, count));
}

void SampleStore::select_arrival(int64_t index) {
  arrival_ = index;
  arrival_row_ = read_row(block_, index, rounded_arrival_row_);
}

DistanceRow SampleStore::get_arrival_distances() { return arrival_row_; }

DistanceRow SampleStore::compute_slot_distances(size_t slot) {
  copy_row(embedded_, static_cast<int64_t>(slot), evicted_row_, 0);
  slot_distances_ = compute_distances(evicted_row_);
  return read_row(slot_distances_, 0, rounded_slot_row_);
}

void SampleStore::store(size_t slot) { copy(first_row_ + arrival_, static_cast<int64_t>(slot)); }

void SampleStore::move(size_t from, size_t to) {
  copy(static_cast<int64_t>(from), static_cast<int64_t>(to));
}

void SampleStore::copy(int64_t from, int64_t to) {
  copy_row(features_, from, features_, to);
  copy_row(embedded_, from, embedded_, to);
  arrival_row_.rounded[to] = arrival_row_.rounded[from];
  const int64_t width = block_.size(1);
  copy_line({&block_, (arrival_ * width) + from, width}, {&block_, (arrival_ * width) + to, width},
            block_.size(0) - arrival_);
}

}  // namespace ccosil::detail
