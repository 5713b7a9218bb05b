#pragma once

#include <ccosil/core/query_options.h>
#include <ccosil/similarity.h>

#include <any>
#include <mutex>

namespace ccosil::detail {

/// What a backend derives from one matrix of cases, to search it faster. The cases must not change.
class SearchCache {
 public:
  /// Counts `cost` as spent without the derived value. Once the total reaches `break_even_cost`,
  /// returns the result of one call of `make`; until then, null.
  template <class T, class Make>
  std::shared_ptr<const T> acquire(int64_t cost, int64_t break_even_cost, const Make& make) {
    using Pointer = std::shared_ptr<const T>;
    const std::scoped_lock lock(mutex_);
    if (!value_.has_value()) {
      spent_cost_ += cost;
      if (spent_cost_ < break_even_cost) return nullptr;
      value_ = Pointer(make());
    }
    return std::any_cast<Pointer>(value_);
  }

 private:
  std::mutex mutex_;
  int64_t spent_cost_ = 0;
  std::any value_;
};

/// `search_nearest_neighbours`. Every call with one `cache` must have the same embedded `cases`.
torch::Tensor search_with_cache(Similarity& similarity, const torch::Tensor& queries,
                                const torch::Tensor& cases, int64_t k, const QueryOptions& options,
                                SearchCache& cache);

}  // namespace ccosil::detail
