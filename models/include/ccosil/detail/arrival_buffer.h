#pragma once

#include <ccosil/data/table.h>

#include <vector>

namespace ccosil::detail {

/// The raw rows of a stream by arrival number, until `retain` drops them.
class ArrivalBuffer {
 public:
  ArrivalBuffer() = default;
  /// `arrivals` ascend, and are below `arrival_count`.
  ArrivalBuffer(const Table& rows, const torch::Tensor& arrivals, int64_t arrival_count)
      : rows_{rows}, arrivals_{arrivals}, arrival_count_(arrival_count) {}

  /// The number of rows that were ever appended.
  [[nodiscard]] int64_t arrival_count() const { return arrival_count_; }

  void append(const Table& rows);

  /// The rows of `arrivals`, which must all be in the buffer, with only their own categories.
  [[nodiscard]] Table get_rows(const torch::Tensor& arrivals) const;

  /// Drops all other rows, and returns these.
  Table retain(const torch::Tensor& arrivals);

 private:
  std::vector<Table> rows_;
  std::vector<torch::Tensor> arrivals_;
  int64_t arrival_count_ = 0;
};

}  // namespace ccosil::detail
