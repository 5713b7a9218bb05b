#include "tiling.h"

#include <ATen/Parallel.h>
#include <c10/util/ScopeExit.h>
#include <ccosil/core/interrupt.h>
#include <ccosil/detail/autograd_graph.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>

#include "differentiable.h"
#include "kernels/kernels.h"
#include "random_state.h"

namespace ccosil::detail {
namespace {

// Both passes add into results that they allocate once. Small tensors that outlived their tiles
// would pin the freed tiles' memory in the heap.
torch::Tensor run_forward_tiles(Similarity& similarity, const torch::Tensor& rows,
                                const torch::Tensor& columns, const Tiles& tiles) {
  torch::Tensor result;
  for (const RowRange& range : tiles.ranges) {
    check_interrupt();
    const auto part =
        tiles.compute(similarity, range, range.select_rows(rows), columns, /*replay=*/false);
    if (!result.defined())
      result = part.new_zeros({tiles.summed ? part.size(0) : rows.size(0), part.size(1)});
    (tiles.summed ? result : range.select_rows(result)).add_(part);
  }
  return result;
}

/// The gradients of `inputs`: the rows, the columns, then the parameters.
Tensors run_backward_tiles(Similarity& similarity, const Tiles& tiles, const Tensors& inputs,
                           const torch::Tensor& grad_output) {
  const at::AutoGradMode record(true);
  Tensors totals(inputs.size());
  Tensors leaves = inputs;
  // Detached, so that the outer graph differentiates a parameter's path through `embed`.
  leaves[1] = inputs[1].detach().requires_grad_();
  for (const RowRange& range : tiles.ranges) {
    leaves[0] = range.select_rows(inputs[0]).detach().requires_grad_();
    const auto value = tiles.compute(similarity, range, leaves[0], leaves[1], /*replay=*/true);
    if (!value.requires_grad()) break;
    // A parameter's hooks must run once, in the outer graph, on the total gradient.
    const auto parts =
        torch::autograd::grad({value}, substitute_leaves(value, leaves),
                              {tiles.summed ? grad_output : range.select_rows(grad_output)},
                              /*retain_graph=*/false, /*create_graph=*/false,
                              /*allow_unused=*/true);
    for (size_t i = 0; i < parts.size(); ++i) {
      if (!parts[i].defined()) continue;
      if (!totals[i].defined()) totals[i] = inputs[i].new_zeros(inputs[i].sizes());
      (i == 0 ? range.select_rows(totals[i]) : totals[i]).add_(parts[i]);
    }
  }
  return totals;
}

}  // namespace

std::vector<RowRange> split_ranges(int64_t count, int64_t limit) {
  const int64_t range_count = std::max<int64_t>(1, (count + limit - 1) / limit);
  std::vector<RowRange> result;
  for (int64_t index = 0; index < range_count; ++index) {
    const int64_t begin = count * index / range_count;
    result.push_back({begin, (count * (index + 1) / range_count) - begin});
  }
  return result;
}

std::vector<RowRange> make_row_tiles(int64_t rows, int64_t columns, int64_t size) {
  // Rows are the unit of parallel work, and each tile reads all the cases once.
  const int64_t min_row_count = std::max(16, at::get_num_threads());
  return split_ranges(rows, std::max(min_row_count, size / columns));
}

std::vector<RowRange> make_row_tiles(int64_t rows, int64_t columns, torch::Device device) {
  return make_row_tiles(rows, columns, kernels::get_kernels(device).tile_size(device));
}

torch::Tensor map_tiles(Similarity& similarity, const torch::Tensor& rows,
                        const torch::Tensor& columns, const Tiles& tiles) {
  Tensors inputs{rows, columns};
  std::ranges::copy_if(similarity.parameters(), std::back_inserter(inputs),
                       [](const auto& parameter) { return parameter.requires_grad(); });
  if (!needs_gradient(inputs)) return run_forward_tiles(similarity, rows, columns, tiles);
  return run_differentiable(inputs, [&] {
    const torch::Device device = rows.device();
    const RandomState initial_state(device);
    auto value = run_forward_tiles(similarity, rows, columns, tiles);
    const bool is_random = RandomState(device) != initial_state;
    return Forward{
        value, inputs,
        [=, module = &similarity, keep_alive = similarity.weak_from_this().lock(),
         backend = kernels::BackendGuard::current()](const torch::Tensor& grad_output,
                                                     const Tensors& saved) {
          const kernels::BackendGuard guard(backend);  // CUDA runs this on another thread
          if (!is_random) return run_backward_tiles(*module, tiles, saved, grad_output);
          // Dropout in `compare` must draw the masks of the forward pass again.
          const auto restore =
              c10::make_scope_exit([state = RandomState(device)] { state.restore(); });
          initial_state.restore();
          return run_backward_tiles(*module, tiles, saved, grad_output);
        }};
  });
}

}  // namespace ccosil::detail
