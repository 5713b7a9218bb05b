// The inner loop of a hash.
#include "hashes.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/hashes_simd.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ccosil::kernels::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

uint64_t hash_block(const std::byte* block, const HashKey& key) {
  const hn::ScalableTag<uint32_t> words;
  const hn::ScalableTag<uint64_t> pairs;
  auto sums = hn::Zero(pairs);
  HWY_UNROLL(4)
  for (size_t i = 0; i < key.size(); i += hn::Lanes(words)) {
    const auto bytes = hn::LoadU(hn::ScalableTag<uint8_t>(),
                                 reinterpret_cast<const uint8_t*>(block) + (i * sizeof(uint32_t)));
    const auto keyed = hn::Add(hn::BitCast(words, bytes), hn::LoadU(words, &key[i]));
    const auto odd = hn::BitCast(words, hn::ShiftRight<32>(hn::BitCast(pairs, keyed)));
    sums = hn::Add(sums, hn::MulEven(keyed, odd));
  }
  return hn::ReduceSum(pairs, sums);
}

}  // namespace ccosil::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ccosil::kernels::cpu {

HWY_EXPORT(hash_block);

uint64_t compute_block_hash(const std::byte* block, const HashKey& key) {
  return HWY_DYNAMIC_DISPATCH(hash_block)(block, key);
}

}  // namespace ccosil::kernels::cpu
#endif
