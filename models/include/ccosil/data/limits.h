#pragma once

#include <cstddef>

// Input that exceeds these limits is rejected immediately.
namespace ccosil {

/// Columns of a file, and features after one-hot coding.
constexpr std::size_t kMaxFeatures = 20'000;
/// Classes in a file or a stream.
constexpr std::size_t kMaxClasses = 100'000;

}  // namespace ccosil
