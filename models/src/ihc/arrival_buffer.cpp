#include <ccosil/detail/arrival_buffer.h>

namespace ccosil::detail {

void ArrivalBuffer::append(const Table& rows) {
  if (rows.row_count() == 0) return;
  rows_.push_back(
      rows.with_values(rows.values().to(torch::kCPU, torch::kDouble)).without_unused_categories());
  arrivals_.push_back(torch::arange(arrival_count_, arrival_count_ + rows.row_count()));
  arrival_count_ += rows.row_count();
}

Table ArrivalBuffer::get_rows(const torch::Tensor& arrivals) const {
  return concatenate(rows_)
      .select(torch::searchsorted(torch::cat(arrivals_), arrivals))
      .without_unused_categories();
}

Table ArrivalBuffer::retain(const torch::Tensor& arrivals) {
  Table rows = get_rows(arrivals);
  *this = {rows, arrivals, arrival_count_};
  return rows;
}

}  // namespace ccosil::detail
