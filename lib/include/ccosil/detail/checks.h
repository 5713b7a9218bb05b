#pragma once

#include <ccosil/core/case_base.h>
#include <ccosil/core/device.h>
#include <ccosil/core/error.h>
#include <torch/types.h>

#include <format>
#include <string_view>

// Argument checks that every layer shares. `name` identifies the argument in the message.
namespace ccosil::detail {

/// Requires a dense float32 or float64 `[rows, features]` tensor.
void check_float_matrix(const torch::Tensor& x, std::string_view name);

/// As above, with exactly `feature_count` columns.
void check_float_matrix(const torch::Tensor& x, int64_t feature_count, std::string_view name);

/// Whether no value is NaN or infinite. Synchronizes with the device.
bool all_finite(const torch::Tensor& x);

/// Requires finite `[rows, features]`, and names the first element that is not finite.
void check_finite(const torch::Tensor& x, std::string_view name);

/// Requires a dense integer tensor of shape `[length]`.
void check_integer_vector(const torch::Tensor& y, int64_t length, std::string_view name);

/// Requires a dense, real and finite tensor of shape `[length]`.
void check_finite_vector(const torch::Tensor& y, int64_t length, std::string_view name);

/// Requires rows of at least two classes, or of two distinct regression targets.
void check_two_classes(const CaseBase& cases);

/// Throws unless consecutive segments with these ends cover `row_count` rows.
void check_segment_ends(const std::vector<int64_t>& segment_ends, int64_t row_count);

}  // namespace ccosil::detail

/// Lets error messages take a dtype or a device, and convert it only on failure.
template <class T>
  requires std::same_as<T, c10::ScalarType> || std::same_as<T, c10::Device>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): a permitted specialization
struct std::formatter<T> : std::formatter<std::string_view> {
  auto format(const T& value, auto& context) const {
    return std::formatter<std::string_view>::format(c10::str(value), context);
  }
};
