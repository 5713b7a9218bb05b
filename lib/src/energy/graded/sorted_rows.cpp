#include "sorted_rows.h"

#include <ATen/Parallel.h>
#include <ccosil/core/tensors.h>

#include "core/tiling.h"
#include "kernels/kernels.h"
#include "kernels/views.h"

namespace ccosil::detail {

int64_t get_worker_count() { return at::get_num_threads(); }

void for_each_sorted_row(Similarity& similarity, const Operands& operands, const Sorting& sorting,
                         const std::function<void(const SortedRow&)>& visit) {
  using kernels::get_data;
  const torch::NoGradGuard no_grad;
  const auto cases = to_column_major(operands.cases);
  const auto left_out = operands.left_out.cpu();
  const auto left_out_count = static_cast<size_t>(left_out.size(1));
  const int64_t workers = get_worker_count();
  std::vector<std::vector<Entry>> buffers(static_cast<size_t>(workers));
  for (const RowRange& range :
       make_row_tiles(operands.queries.size(0), cases.size(0), torch::Device(torch::kCPU))) {
    const auto tile =
        compute_finite_tile(similarity, range.select_rows(operands.queries), cases,
                            sorting.log_cutoff ? ViolationPenalty::count : sorting.penalty);
    const auto ranked =
        kernels::get_kernels(tile.device())
            .rank_rows(tile, range.select_rows(operands.left_out), sorting.log_cutoff);
    const auto values = ranked.values.cpu().contiguous();
    const auto columns = ranked.columns.cpu().contiguous();
    const auto lengths = ranked.lengths.cpu();
    const auto sweep = [&](int64_t worker, int64_t i) {
      auto& entries = buffers[static_cast<size_t>(worker)];
      entries.resize(get_data<const size_t>(lengths)[i]);
      kernels::with_float(values.scalar_type(), [&]<class T>(T) {
        const T* const row = get_data<const T>(values) + (i * values.size(1));
        const auto* const order = get_data<const std::int32_t>(columns) + (i * values.size(1));
        for (size_t position = 0; position < entries.size(); ++position)
          entries[position] = {row[position], order[position]};
      });
      const int64_t index = range.begin + i;
      visit({index,
             entries,
             {get_data<const int64_t>(left_out) + (index * left_out_count), left_out_count},
             worker});
    };
    // Each worker has fixed rows, so that sums over them have a fixed order.
    at::parallel_for(0, workers, 1, [&](int64_t begin, int64_t end) {
      for (int64_t worker = begin; worker < end; ++worker) {
        for (int64_t i = range.size * worker / workers; i < range.size * (worker + 1) / workers;
             ++i)
          sweep(worker, i);
      }
    });
  }
}

}  // namespace ccosil::detail
