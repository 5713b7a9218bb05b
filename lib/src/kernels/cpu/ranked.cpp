// Fully sorted rows, for the sweeps that have no dedicated kernel.
#include "cpu_kernels.h"
#include "row_sorter.h"

namespace ccosil::kernels {

RankedRows CpuKernels::rank_rows(const torch::Tensor& tile, const torch::Tensor& left_out,
                                 std::optional<double> log_cutoff) const {
  return with_float(tile.scalar_type(), [&]<class T>(T) {
    const int64_t capacity = tile.size(1) + int64_t{cpu::kPaddingSize};
    RankedRows result{cpu::allocate_tile(tile.size(0), capacity, tile.scalar_type()),
                      cpu::allocate_tile(tile.size(0), capacity, torch::kInt),
                      torch::zeros({tile.size(0)}, torch::kLong)};
    cpu::run_in_parallel(
        tile.size(0), static_cast<double>(tile.size(1)), [&](int64_t begin, int64_t end) {
          cpu::RowSorter<T> sorter(tile.size(1));
          for (int64_t i = begin; i < end; ++i) {
            const auto row = cpu::Rows<const T>(tile)[i];
            const auto excluded = cpu::Rows<const int64_t>(left_out)[i];
            const auto values = cpu::Rows<T>(result.values)[i];
            const auto columns = cpu::Rows<std::uint32_t>(result.columns)[i];
            const auto head = sorter.sort(row, excluded, log_cutoff, {.values = values.data()});
            if (!head) continue;
            size_t length = head->tags.size();
            std::ranges::transform(head->tags, columns.begin(), cpu::get_column);
            for (size_t j = 0; !log_cutoff && j < row.size(); ++j) {
              if (row[j] != head->minimum ||
                  std::ranges::count(excluded, static_cast<int64_t>(j)) > 0)
                continue;
              values[length] = row[j];
              columns[length++] = static_cast<std::uint32_t>(j);
            }
            get_data<size_t>(result.lengths)[i] = length;
          }
        });
    return result;
  });
}

}  // namespace ccosil::kernels
