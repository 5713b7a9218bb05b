#include "tile_pool.h"

#include <algorithm>
#include <mutex>
#include <ranges>

namespace ccosil::kernels::cpu {
namespace {

constexpr int64_t kMinBytes = int64_t{64} << 10;
constexpr int64_t kMaxBytes = int64_t{16} << 20;
constexpr int64_t kPoolBytes = int64_t{64} << 20;

class Pool {
 public:
  torch::Tensor acquire(int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    // The most recently used first: it may still be in the cache.
    const auto fit = std::ranges::find_if(
        free_blocks_ | std::views::reverse,
        [&](const auto& block) { return block.numel() >= bytes && block.numel() <= 2 * bytes; });
    // With extra capacity, since successive tiles differ by a row.
    if (fit == free_blocks_.rend()) return torch::empty({bytes + (bytes / 8)}, torch::kByte);
    torch::Tensor block = std::move(*fit);
    free_blocks_.erase(std::next(fit).base());
    pooled_bytes_ -= block.numel();
    return block;
  }

  void release(torch::Tensor block) {
    const std::scoped_lock lock(mutex_);
    pooled_bytes_ += block.numel();
    free_blocks_.push_back(std::move(block));
    while (pooled_bytes_ > kPoolBytes) {
      pooled_bytes_ -= free_blocks_.front().numel();
      free_blocks_.erase(free_blocks_.begin());
    }
  }

 private:
  std::mutex mutex_;
  std::vector<torch::Tensor> free_blocks_;
  int64_t pooled_bytes_ = 0;
};

}  // namespace

torch::Tensor allocate_tile(int64_t rows, int64_t columns, torch::ScalarType dtype) {
  const int64_t bytes = rows * columns * static_cast<int64_t>(c10::elementSize(dtype));
  if (bytes < kMinBytes || bytes > kMaxBytes) return torch::empty({rows, columns}, dtype);
  // Shared with each tile, which may outlive this static.
  static const auto pool = std::make_shared<Pool>();
  const auto block = pool->acquire(bytes);
  return at::from_blob(
      block.data_ptr(), {rows, columns}, [block, owner = pool](void*) { owner->release(block); },
      dtype);
}

}  // namespace ccosil::kernels::cpu
