// T1 from one sort and one sweep per row.
#include "cpu_kernels.h"
#include "row_sorter.h"
#include "row_sweeps.h"

namespace ccosil::kernels {
namespace {

using cpu::Rows;
using cpu::SortedRow;
using cpu::Word;

/// Tracks the cases that each row of a tile includes.
template <class T>
class IncludedCases {
 public:
  IncludedCases(const torch::Tensor& codes, const Columns& columns)
      : codes_(Rows<const Word<T>>(codes)[0]),
        all_sizes_(Rows<const double>(columns.sizes)[0]),
        left_out_(columns.left_out) {}

  /// Returns the row's left-out cases.
  std::span<const int64_t> select_row(int64_t row) {
    sizes_.assign(all_sizes_.begin(), all_sizes_.end());
    cpu::for_each_left_out(left_out_[row], codes_.size(),
                           [&](size_t column) { --sizes_[codes_[column]]; });
    return left_out_[row];
  }

  /// Left-out cases belong to the tail, and the class sizes do not count them.
  [[nodiscard]] SortedRow<T> make_row(std::span<const T> values, std::span<const Word<T>> tags,
                                      T minimum) const {
    return {values, tags, minimum, codes_.data(), sizes_};
  }

  [[nodiscard]] std::span<const Word<T>> codes() const { return codes_; }

 private:
  std::span<const Word<T>> codes_;
  std::span<const double> all_sizes_;
  Rows<const int64_t> left_out_;
  std::vector<double> sizes_;
};

template <class Run>
void partition_rows(int64_t rows, int64_t width, const Run& run) {
  constexpr double kNanosecondsPerValue = 2;
  cpu::run_in_parallel(rows, kNanosecondsPerValue * static_cast<double>(width), run);
}

/// The indices into `RowExtents::ranking`.
enum Saved : std::uint8_t { kOrder, kLengths, kPreceding, kCodes, kRelative };

template <class T>
RowExtents compute_extents(const torch::Tensor& tile, const Columns& columns,
                           std::optional<double> log_cutoff, bool keep_ranking) {
  const int64_t rows = tile.size(0);
  const int64_t capacity = tile.size(1) + int64_t{cpu::kPaddingSize};
  auto sums = torch::empty({rows, columns.classes()}, torch::kDouble);
  auto preceding = torch::empty_like(sums);
  auto lengths = torch::empty({rows}, torch::kLong);
  auto order = cpu::allocate_tile(keep_ranking ? rows : 0, capacity, cpu::kWordType<T>);
  auto relative = log_cutoff && keep_ranking
                      ? cpu::allocate_tile(rows, capacity, tile.scalar_type())
                      : torch::Tensor();
  auto codes = columns.codes.to(cpu::kWordType<T>).contiguous();
  partition_rows(rows, tile.size(1), [&](int64_t begin, int64_t end) {
    IncludedCases<T> included(codes, columns);
    cpu::RowSorter<T> sorter(tile.size(1));
    cpu::RowSweeps<T> sweeps;
    if (columns.classes() == 2) sorter.mark_classes(included.codes());
    for (int64_t row = begin; row < end; ++row) {
      const auto head = sorter.sort(Rows<const T>(tile)[row], included.select_row(row), log_cutoff,
                                    {relative.defined() ? Rows<T>(relative)[row].data() : nullptr,
                                     keep_ranking ? Rows<Word<T>>(order)[row].data() : nullptr});
      get_data<size_t>(lengths)[row] = head ? head->values.size() : 0;
      if (head) {
        sweeps.sum_extents(included.make_row(head->values, head->tags, head->minimum),
                           Rows<double>(sums)[row], Rows<double>(preceding)[row]);
        continue;
      }
      for (const auto* out : {&sums, &preceding})
        std::ranges::fill(Rows<double>(*out)[row], std::numeric_limits<double>::quiet_NaN());
    }
  });
  return {sums, {order, lengths, preceding, codes, relative}};
}

/// Converts gradients with respect to a head's relative values to gradients of their logarithms.
template <class T>
void apply_exp_backward(std::span<T> gradients, const T* relative) {
  if (!gradients.empty())
    gradients[0] -= cpu::Scans<T>::multiply(gradients, relative, gradients.data());
}

template <class T>
torch::Tensor compute_gradients(const torch::Tensor& grad_output,
                                const std::vector<torch::Tensor>& ranking, const Columns& columns,
                                torch::ScalarType dtype) {
  const auto& relative = ranking[kRelative];
  auto gradients = cpu::allocate_tile(grad_output.size(0), columns.codes.size(0), dtype);
  partition_rows(gradients.size(0), gradients.size(1), [&](int64_t begin, int64_t end) {
    IncludedCases<T> included(ranking[kCodes], columns);
    cpu::RowSweeps<T> sweeps;
    std::vector<T> tail_gradients(static_cast<size_t>(columns.classes()));
    for (int64_t row = begin; row < end; ++row) {
      const auto out = Rows<T>(gradients)[row];
      const auto weights = Rows<const double>(grad_output)[row];
      // A query that meets a hinge's margin needs no sweep.
      const bool has_zero_gradient =
          std::ranges::all_of(weights, [](double weight) { return weight == 0; });
      if (has_zero_gradient || relative.defined()) std::ranges::fill(out, T{0});
      if (has_zero_gradient) continue;
      const auto left_out = included.select_row(row);
      const auto tags = Rows<const Word<T>>(ranking[kOrder])[row].first(
          get_data<const size_t>(ranking[kLengths])[row]);
      const auto head = sweeps.gradients(included.make_row({}, tags, 0), weights);
      if (relative.defined()) {
        apply_exp_backward(head, Rows<const T>(relative)[row].data());
      } else {
        std::ranges::transform(
            Rows<const double>(ranking[kPreceding])[row], weights, tail_gradients.begin(),
            [](double preceding, double weight) { return static_cast<T>(-preceding * weight); });
        cpu::Scans<T>::look_up(tail_gradients, included.codes().data(), out);
        cpu::for_each_left_out(left_out, out.size(), [&](size_t column) { out[column] = 0; });
      }
      HWY_UNROLL(4)
      for (size_t index = 0; index < head.size(); ++index)
        out[cpu::get_column(tags[index])] = head[index];
    }
  });
  return gradients;
}

}  // namespace

torch::Tensor CpuKernels::row_counts(const torch::Tensor& values, const Columns& columns) const {
  auto counts = torch::zeros({values.size(0), columns.classes()}, torch::kLong);
  with_float(values.scalar_type(), [&]<class T>(T) {
    const auto codes = columns.codes.to(cpu::kWordType<T>).contiguous();
    partition_rows(values.size(0), values.size(1), [&](int64_t begin, int64_t end) {
      IncludedCases<T> included(codes, columns);
      cpu::RowSorter<T> sorter(values.size(1));
      cpu::RowSweeps<T> sweeps;
      for (int64_t row = begin; row < end; ++row) {
        if (const auto head = sorter.sort(Rows<const T>(values)[row], included.select_row(row), {}))
          sweeps.count_violations(included.make_row(head->values, head->tags, head->minimum),
                                  Rows<int64_t>(counts)[row]);
      }
    });
  });
  return counts;
}

RowExtents CpuKernels::row_extents(const torch::Tensor& values, const Columns& columns,
                                   bool keep_ranking) const {
  return with_float(values.scalar_type(), [&]<class T>(T) {
    return compute_extents<T>(values, columns, {}, keep_ranking);
  });
}

torch::Tensor CpuKernels::row_extents_backward(const torch::Tensor& grad_output,
                                               const std::vector<torch::Tensor>& ranking,
                                               const Columns& columns,
                                               torch::ScalarType dtype) const {
  return with_float(dtype, [&]<class T>(T) {
    return compute_gradients<T>(grad_output, ranking, columns, dtype);
  });
}

RowExtents CpuKernels::relative_extents(const torch::Tensor& logs, const Columns& columns,
                                        double log_cutoff, bool keep_ranking) const {
  return with_float(logs.scalar_type(), [&]<class T>(T) {
    return compute_extents<T>(logs, columns, log_cutoff, keep_ranking);
  });
}

torch::Tensor CpuKernels::relative_extents_backward(const torch::Tensor& grad_output,
                                                    const std::vector<torch::Tensor>& ranking,
                                                    const Columns& columns,
                                                    torch::ScalarType dtype) const {
  return row_extents_backward(grad_output, ranking, columns, dtype);
}

}  // namespace ccosil::kernels
