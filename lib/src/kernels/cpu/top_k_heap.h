#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace ccosil::kernels::cpu {

/// Keeps the `k` largest values of a row, which are pushed from left to right.
template <class T>
class TopKHeap {
 public:
  explicit TopKHeap(size_t k) : k_(k) { heap_.reserve(k); }

  [[nodiscard]] size_t k() const { return k_; }
  /// A value that is at most this need not be pushed. NaN until the heap is full.
  [[nodiscard]] T threshold() const { return threshold_; }

  void push(T value, std::int64_t column) {
    if (!(value <= threshold_)) insert(value, column);
  }

  /// `push`, for columns in any order.
  [[gnu::noinline]] void insert(T value, std::int64_t column) {
    if (std::isnan(value)) {
      failed_ = true;
      return;
    }
    if (heap_.size() == k_) {
      if (!Better()({value, column}, heap_.front())) return;
      std::ranges::pop_heap(heap_, Better());
      heap_.pop_back();
    }
    heap_.push_back({value, column});
    std::ranges::push_heap(heap_, Better());
    if (heap_.size() == k_) threshold_ = heap_.front().value;
  }

  /// Replaces each column by its entry of `table`. No value may be pushed afterwards.
  void map_columns(const std::int64_t* table) {
    for (Entry& entry : heap_) entry.column = table[entry.column];
  }

  /// Writes them in descending order, and then minus infinity; or NaN if a NaN was pushed.
  void take(std::span<T> values, std::span<std::int64_t> columns) {
    using Limits = std::numeric_limits<T>;
    std::ranges::sort(heap_, Better());
    heap_.resize(k_, {-Limits::infinity(), 0});
    for (size_t i = 0; i < k_; ++i) {
      values[i] = failed_ ? Limits::quiet_NaN() : heap_[i].value;
      columns[i] = heap_[i].column;
    }
  }

 private:
  struct Entry {
    T value;
    std::int64_t column;
  };
  struct Better {
    bool operator()(const Entry& a, const Entry& b) const {
      return a.value > b.value || (a.value == b.value && a.column < b.column);
    }
  };

  T threshold_ = std::numeric_limits<T>::quiet_NaN();
  bool failed_ = false;
  size_t k_;
  /// A min-heap: its front is the smallest value retained.
  std::vector<Entry> heap_;
};

}  // namespace ccosil::kernels::cpu
