#include <ccosil/detail/checks.h>

#include <algorithm>
#include <cmath>

#include "kernels/views.h"

namespace ccosil::detail {
namespace {

void check_dense(const torch::Tensor& x, std::string_view name) {
  require(x.defined(), "{} must be a tensor, but is undefined", name);
  require(x.layout() == torch::kStrided && !x.is_nested(),
          "{} must be a dense tensor, got a sparse or nested one; convert it with .to_dense()",
          name);
}

void check_vector(const torch::Tensor& y, int64_t length, std::string_view name) {
  check_dense(y, name);
  require(y.dim() == 1 && y.size(0) == length, "{} must have shape [{}], one value per row, got {}",
          name, length, y.sizes());
}

}  // namespace

void check_float_matrix(const torch::Tensor& x, std::string_view name) {
  check_dense(x, name);
  require(x.dim() == 2 && x.size(1) > 0, "{} must have shape [rows, features], got {}", name,
          x.sizes());
  require(x.scalar_type() == torch::kFloat || x.scalar_type() == torch::kDouble,
          "{} must be float32 or float64, got {}; convert with .to(torch::kFloat)", name,
          x.scalar_type());
}

void check_float_matrix(const torch::Tensor& x, int64_t feature_count, std::string_view name) {
  check_float_matrix(x, name);
  require(x.size(1) == feature_count, "{} must have {} features, not {}", name, feature_count,
          x.size(1));
}

bool all_finite(const torch::Tensor& x) {
  // For one query, dispatching a tensor operation costs more than the check.
  constexpr int64_t kMaxScalarCheckSize = 1024;
  if (x.is_cpu() && x.numel() <= kMaxScalarCheckSize && x.is_contiguous() &&
      (x.scalar_type() == torch::kFloat || x.scalar_type() == torch::kDouble)) {
    return kernels::with_float(x.scalar_type(), [&]<class T>(T) {
      return std::all_of(x.const_data_ptr<T>(), x.const_data_ptr<T>() + x.numel(),
                         [](T value) { return std::isfinite(value); });
    });
  }
  // A finite sum needs one pass and no temporary. An infinite sum may be an overflow.
  const auto values = x.detach();
  return std::isfinite(values.sum().item<double>()) || values.isfinite().all().item<bool>();
}

void check_finite(const torch::Tensor& x, std::string_view name) {
  if (all_finite(x)) return;
  const auto cell = x.isfinite().logical_not().flatten().to(torch::kByte).argmax().item<int64_t>();
  const int64_t row = cell / x.size(1);
  const int64_t column = cell % x.size(1);
  fail("{}[{}][{}] is {}, but every value must be finite", name, row, column,
       std::isnan(x[row][column].item<double>()) ? "NaN" : "infinite");
}

void check_finite_vector(const torch::Tensor& y, int64_t length, std::string_view name) {
  check_vector(y, length, name);
  require(!y.is_complex() && all_finite(y), "{} must all be finite numbers", name);
}

void check_integer_vector(const torch::Tensor& y, int64_t length, std::string_view name) {
  check_vector(y, length, name);
  require(c10::isIntegralType(y.scalar_type(), /*includeBool=*/true),
          "{} must be integers, got {}; convert with .to(torch::kLong)", name, y.scalar_type());
}

void check_segment_ends(const std::vector<int64_t>& segment_ends, int64_t row_count) {
  require(!segment_ends.empty() && std::ranges::is_sorted(segment_ends) &&
              segment_ends.front() >= 0 && segment_ends.back() == row_count,
          "`segment_ends` must ascend to the case count {}", row_count);
}

void check_two_classes(const CaseBase& cases) {
  require(cases.size() > 1 || !cases.is_regression(), "a regression needs more than one sample");
  require(cases.class_sizes().count_nonzero().item<int64_t>() >= 2,
          "the rows all have one {}, and at least two are needed",
          cases.is_regression() ? "target value" : "class");
}

}  // namespace ccosil::detail
