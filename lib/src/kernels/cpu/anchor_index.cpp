// Each anchor has two lists: its similarities to the other classes' cases, and minus those to its
// own class's. In both, a query is violated by the values that are at least its own.
#include <ccosil/detail/large_pages.h>

#include <array>
#include <numeric>

#include "cpu_kernels.h"
#include "row_sorter.h"
#include "thread_partitions.h"

namespace ccosil::kernels {
namespace {

using cpu::kNodeSize;

/// Searches access memory randomly, so small pages would add a page walk to every cache miss.
template <class T>
cpu::Buffer<T> allocate_large_pages(size_t size) {
  auto memory = cpu::allocate_buffer<T>(static_cast<int64_t>(size));
  detail::prefer_large_pages(memory.get(), size * sizeof(T));
  return memory;
}

template <class T>
class ListIndex final : public AnchorIndex {
 public:
  ListIndex(const Columns& cases, ViolationPenalty penalty)
      : codes_(get_data<int64_t>(cases.codes),
               get_data<int64_t>(cases.codes) + cases.codes.size(0)),
        classes_(cases.classes()) {
    std::vector<size_t> sizes;
    for (const int64_t code : codes_) {
      const auto own = static_cast<size_t>(get_data<const double>(cases.sizes)[code]);
      sizes.insert(sizes.end(), {codes_.size() - own, own});
    }
    size_t nodes = 0;
    for (bool top = false; !top;) {
      auto& starts = lists_.starts.emplace_back();
      top = std::ranges::max(sizes) < kNodeSize;
      for (size_t& size : sizes) {
        starts.push_back(static_cast<std::uint32_t>(nodes));
        size /= kNodeSize;
        nodes += size + 1;
      }
      starts.push_back(static_cast<std::uint32_t>(nodes));
    }
    nodes_ = allocate_large_pages<T>(nodes * kNodeSize);
    if (penalty == ViolationPenalty::extent)
      sums_ = allocate_large_pages<double>(lists_.starts[0].back());
    lists_.nodes = nodes_.get();
    lists_.sums = sums_.get();
  }

  void add(int64_t first, const torch::Tensor& values) override {
    cpu::run_in_parallel(values.size(0), 3.0 * static_cast<double>(values.size(1)),
                         [&](int64_t begin, int64_t end) {
                           cpu::RowSorter<T> sorter(values.size(1));
                           std::vector<T> part(codes_.size());
                           for (int64_t i = begin; i < end; ++i) {
                             const auto anchor = static_cast<size_t>(first + i);
                             const auto row = cpu::Rows<const T>(values)[i];
                             for (const bool own : {false, true}) {
                               size_t count = 0;
                               for (size_t j = 0; j < row.size(); ++j) {
                                 part[count] = own ? -row[j] : row[j];
                                 count += (codes_[j] == codes_[anchor]) == own ? 1 : 0;
                               }
                               store((2 * anchor) + (own ? 1 : 0), {part.data(), count}, sorter);
                             }
                           }
                         });
  }

  [[nodiscard]] torch::Tensor compute_terms(const torch::Tensor& to_queries) const override {
    constexpr double kNanosecondsPerAnchor = 15;
    const auto count = std::ssize(codes_);
    const int64_t partition_count = cpu::get_partition_count(
        kNanosecondsPerAnchor * static_cast<double>(count * to_queries.size(0)));
    auto sums = torch::empty({partition_count, to_queries.size(0), classes_}, torch::kDouble);
    cpu::for_each_partition(
        partition_count, count, [&](int64_t partition, int64_t first, int64_t size) {
          for (int64_t query = 0; query < to_queries.size(0); ++query) {
            sum_terms(first, cpu::Rows<const T>(to_queries)[query].subspan(first, size),
                      cpu::Rows<double>(sums)[(partition * to_queries.size(0)) + query]);
          }
        });
    return cpu::sum_partitions(sums);
  }

 private:
  [[nodiscard]] std::span<T> get_nodes(size_t level, size_t list) const {
    const auto& starts = lists_.starts[level];
    return {&nodes_[size_t{starts[list]} * kNodeSize],
            size_t{starts[list + 1] - starts[list]} * kNodeSize};
  }

  void store(size_t list, std::span<const T> values, cpu::RowSorter<T>& sorter) {
    constexpr T kPadding = -std::numeric_limits<T>::infinity();
    const auto leaves = get_nodes(0, list);
    std::ranges::fill(leaves, kPadding);
    if (const auto head = values.empty() ? std::nullopt : sorter.sort(values, {}, {})) {
      std::fill(std::ranges::copy(head->values, leaves.begin()).out,
                leaves.begin() + std::ssize(values), head->minimum);
    }
    for (size_t level = 1; level < lists_.starts.size(); ++level) {
      const auto below = get_nodes(level - 1, list);
      const auto nodes = get_nodes(level, list);
      for (size_t i = 0; i < nodes.size(); ++i)
        nodes[i] = i * kNodeSize < below.size() ? below[((i + 1) * kNodeSize) - 1] : kPadding;
    }
    double sum = 0;
    for (size_t i = 0; sums_ && i < leaves.size(); i += kNodeSize) {
      sums_[lists_.starts[0][list] + (i / kNodeSize)] = sum;
      sum += std::reduce(&leaves[i], &leaves[i] + kNodeSize, 0.0,
                         [](double a, double b) { return a + b; });
    }
  }

  /// For the anchors from `first` on. Each adds its first term to its own class, and its second to
  /// every other.
  void sum_terms(size_t first, std::span<const T> to_query, std::span<double> out) const {
    std::vector<double> sums(out.size());
    double same_class_total = 0;
    for (size_t done = 0; done < to_query.size(); done += cpu::kMaxListsPerSearch / 2) {
      const size_t count = std::min(cpu::kMaxListsPerSearch / 2, to_query.size() - done);
      std::array<T, cpu::kMaxListsPerSearch> thresholds{};
      std::array<double, cpu::kMaxListsPerSearch> found{};
      for (size_t i = 0; i < count; ++i) {
        thresholds[2 * i] = to_query[done + i];
        thresholds[(2 * i) + 1] = -to_query[done + i];
      }
      lists_.search(2 * (first + done), std::span(thresholds).first(2 * count), found.data());
      const int64_t* const codes = &codes_[first + done];
      for (size_t i = 0; i < count;) {
        const int64_t code = codes[i];
        double own = 0;
        for (; i < count && codes[i] == code; ++i) {
          own += found[2 * i] - found[(2 * i) + 1];
          same_class_total += found[(2 * i) + 1];
        }
        sums[code] += own;
      }
    }
    std::ranges::transform(sums, out.begin(), [&](double sum) { return sum + same_class_total; });
  }

  std::vector<int64_t> codes_;
  int64_t classes_;
  cpu::Buffer<T> nodes_;
  cpu::Buffer<double> sums_;
  cpu::SortedLists<T> lists_{};
};

}  // namespace

std::unique_ptr<AnchorIndex> CpuKernels::create_anchor_index(const Columns& cases,
                                                             torch::ScalarType dtype,
                                                             ViolationPenalty penalty) const {
  constexpr double kMaxBytes = 256e6;
  const auto count = static_cast<double>(cases.codes.size(0));
  // The leaves, the levels above them, the sums, and a few nodes of padding for each list.
  const double bytes =
      ((static_cast<double>(c10::elementSize(dtype)) * (kNodeSize + 1.1)) + sizeof(double)) /
      kNodeSize;
  if (bytes * count * (count + (8 * kNodeSize)) > kMaxBytes) return nullptr;
  return with_float(dtype, [&]<class T>(T) -> std::unique_ptr<AnchorIndex> {
    return std::make_unique<ListIndex<T>>(cases, penalty);
  });
}

}  // namespace ccosil::kernels
