#pragma once

#include <arrow/result.h>
#include <ccosil/core/error.h>

#include <new>

namespace ccosil::io {

inline void check_status(const arrow::Status& status) {
  if (status.IsOutOfMemory()) throw std::bad_alloc();
  if (status.IsIOError()) fail<IoError>("{}", status.message());
  if (!status.ok()) fail("{}", status.message());
}

template <class T>
T unwrap(arrow::Result<T> result) {
  check_status(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace ccosil::io
