#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>

namespace ccosil::detail {

/// Requests 2 MB pages for memory that has not been touched yet. The system may decline.
inline void prefer_large_pages(void* start, std::size_t bytes) {
  if (std::align(std::size_t{1} << 21U, 1, start, bytes) != nullptr)
    ::madvise(start, bytes, MADV_HUGEPAGE);
}

}  // namespace ccosil::detail
