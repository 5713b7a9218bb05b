#include <ATen/Parallel.h>
#include <ccosil/detail/fingerprint.h>

#include <bit>
#include <random>
#include <ranges>
#include <span>

#include "kernels/kernels.h"

namespace ccosil::detail {
namespace {

uint64_t hash_bytes(std::span<const std::byte> bytes) {
  constexpr uint64_t kOddMultiplier = 0x9E3779B97F4A7C15U;
  static const auto kKey = [] {
    kernels::HashKey key{};
    std::ranges::generate(key, std::mt19937(1));  // NOLINT(bugprone-random-generator-seed)
    return key;
  }();
  const auto& backend = kernels::get_kernels(torch::kCPU);
  uint64_t hash = 0;
  for (; bytes.size() >= sizeof(kKey); bytes = bytes.subspan(sizeof(kKey)))
    hash = std::rotl((hash + backend.hash_block(bytes.data(), kKey)) * kOddMultiplier, 31);
  std::array<std::byte, sizeof(kKey)> tail{};
  std::ranges::copy(bytes, tail.begin());
  return hash + backend.hash_block(tail.data(), kKey);
}

/// 0 for a tensor that is not on the CPU. Every prediction reads all the parameters this way, and a
/// comparison with a copy would read twice as much.
std::vector<uint64_t> hash_tensors(const std::vector<torch::Tensor>& tensors) {
  constexpr int64_t kMinBytesPerThread = int64_t{1} << 17;
  std::vector<torch::Tensor> dense;
  std::vector<int64_t> offsets{0};
  for (const auto& tensor : tensors) {
    dense.push_back(tensor.is_cpu() ? tensor.contiguous() : torch::Tensor());
    offsets.push_back(offsets.back() +
                      (tensor.is_cpu() ? static_cast<int64_t>(tensor.nbytes()) : 0));
  }
  std::vector<uint64_t> hashes(tensors.size());
  at::parallel_for(0, offsets.back(), kMinBytesPerThread, [&](int64_t begin, int64_t end) {
    // Each thread takes the tensors that start in its range.
    for (const auto& [tensor, offset, hash] : std::views::zip(dense, offsets, hashes)) {
      if (offset >= begin && offset < end && tensor.defined())
        hash =
            hash_bytes({static_cast<const std::byte*>(tensor.const_data_ptr()), tensor.nbytes()});
    }
  });
  return hashes;
}

}  // namespace

Fingerprint::Fingerprint(const std::vector<torch::Tensor>& tensors)
    : hashes_(hash_tensors(tensors)) {
  records_.reserve(tensors.size());
  for (const auto& tensor : tensors)
    records_.emplace_back(tensor.sizes().vec(), tensor.scalar_type(), tensor.device(),
                          tensor.is_cpu() ? torch::Tensor() : tensor.detach().clone());
}

bool Fingerprint::matches(const std::vector<torch::Tensor>& tensors) const {
  const auto matches_record = [](const torch::Tensor& tensor, const Record& record) {
    return tensor.scalar_type() == record.dtype && tensor.device() == record.device &&
           tensor.sizes() == record.shape && (tensor.is_cpu() || tensor.equal(record.copy));
  };
  return std::ranges::equal(tensors, records_, matches_record) && hash_tensors(tensors) == hashes_;
}

}  // namespace ccosil::detail
