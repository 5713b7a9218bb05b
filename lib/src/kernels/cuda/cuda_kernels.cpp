#include "cuda_kernels.h"

#include "queue.h"

namespace ccosil::kernels {
namespace {

using cuda::launch;

/// The sorted values, and their columns.
using Ranking = std::vector<torch::Tensor>;

template <class T>
cuda::SortedRows<T> make_view(const Ranking& ranking) {
  return {get_data<T>(ranking[0]), get_data<int32_t>(ranking[1]), ranking[0].size(0),
          ranking[0].size(1)};
}

cuda::RowClasses make_view(const Columns& columns) {
  return {get_data<const int64_t>(columns.codes), columns.classes(),
          view_matrix<const int64_t>(columns.left_out)};
}

Ranking rank(const torch::Tensor& values, const Columns& columns) {
  Ranking ranking{values.new_empty(values.sizes()), values.new_empty(values.sizes(), torch::kInt)};
  launch(values, [&]<class T>(T, const cuda::Queue& queue) {
    cuda::sort_rows(get_data<const T>(values), make_view(columns).left_out, make_view<T>(ranking),
                    queue);
  });
  return ranking;
}

}  // namespace

torch::Tensor CudaKernels::pairwise(const torch::Tensor& a, const torch::Tensor& b,
                                    PairOp op) const {
  if (op.kind == PairOp::minkowski) return Kernels::pairwise(a, b, op);
  auto out = a.new_empty({a.size(0), b.size(0)});
  launch(out, [&]<class T>(T, const cuda::Queue& queue) {
    cuda::pairwise(view_matrix<const T>(a), view_matrix<const T>(b), op, get_data<T>(out), queue);
  });
  return out;
}

torch::Tensor CudaKernels::pairwise_fast(const torch::Tensor& a, const torch::Tensor& b,
                                         PairOp op) const {
  return op.kind == PairOp::dot ? multiply_matrices(a, b.t()) : pairwise(a, b, op);
}

torch::Tensor CudaKernels::row_counts(const torch::Tensor& values, const Columns& columns) const {
  const Ranking ranking = rank(values, columns);
  auto counts = values.new_empty({values.size(0), columns.classes()}, torch::kLong);
  launch(values, [&]<class T>(T, const cuda::Queue& queue) {
    cuda::RowSweeps<T>::count_violations(make_view<T>(ranking), make_view(columns),
                                         get_data<int64_t>(counts), queue);
  });
  return counts;
}

RowExtents CudaKernels::row_extents(const torch::Tensor& values, const Columns& columns,
                                    bool /*keep_ranking*/) const {
  RowExtents result{values.new_empty({values.size(0), columns.classes()}, torch::kDouble),
                    rank(values, columns)};
  launch(values, [&]<class T>(T, const cuda::Queue& queue) {
    cuda::RowSweeps<T>::sum_extents(make_view<T>(result.ranking), make_view(columns),
                                    get_data<double>(result.sums), queue);
  });
  return result;
}

torch::Tensor CudaKernels::row_extents_backward(const torch::Tensor& grad_output,
                                                const Ranking& ranking, const Columns& columns,
                                                torch::ScalarType /*dtype*/) const {
  auto gradients = torch::empty_like(ranking[0]);
  launch(gradients, [&]<class T>(T, const cuda::Queue& queue) {
    cuda::RowSweeps<T>::gradients(make_view<T>(ranking), make_view(columns),
                                  get_data<const double>(grad_output), get_data<T>(gradients),
                                  queue);
  });
  return gradients;
}

}  // namespace ccosil::kernels
