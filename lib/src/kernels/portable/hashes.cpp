#include <cstring>

#include "kernels/kernels.h"

namespace ccosil::kernels {

uint64_t Kernels::hash_block(const std::byte* block, const HashKey& key) const {
  HashKey words{};
  std::memcpy(words.data(), block, sizeof(words));
  uint64_t sum = 0;
  for (size_t i = 0; i < key.size(); i += 2)
    sum += uint64_t{words[i] + key[i]} * (words[i + 1] + key[i + 1]);
  return sum;
}

}  // namespace ccosil::kernels
