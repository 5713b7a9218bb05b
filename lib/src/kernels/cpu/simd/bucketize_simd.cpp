#include <algorithm>
#include <bit>

#include "simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/bucketize_simd.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include <hwy/highway.h>

#include "keys-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ccosil::kernels::cpu::HWY_NAMESPACE {

/// A search tree over ascending keys. Its upper levels are binary and fit in two vectors, so that
/// a vector of keys descends at once. Below, each node is a vector, which one key descends at a
/// time.
template <class W>
class SearchTree {
 public:
  /// `memory` has four words for each key, and the padding.
  SearchTree(std::span<const W> keys, W* memory)
      : leaves_(std::bit_ceil(keys.size() + 1)), memory_(memory) {
    const size_t lanes = hn::Lanes(words_);
    for (upper_ = leaves_; upper_ > 4 * lanes;) upper_ /= lanes;
    const auto key_before = [&](size_t leaf) {
      return leaf <= keys.size() ? keys[leaf - 1] : hwy::LimitsMax<W>();
    };
    for (size_t width = 1; width < upper_; width *= 2) {
      const size_t half = leaves_ / width / 2;
      for (size_t node = 0; node < width; ++node) *memory++ = key_before(((2 * node) + 1) * half);
    }
    memory = memory_ + (4 * lanes);
    for (size_t width = upper_ * lanes; width < leaves_; width *= lanes) {
      const size_t step = leaves_ / width;
      for (size_t child = 1; child <= width; ++child) *memory++ = key_before(child * step);
    }
    // The last level is the keys themselves.
    std::fill(std::ranges::copy(keys, memory).out, memory + leaves_, hwy::LimitsMax<W>());
  }

  /// For each of `count` keys, rounded up to whole vectors, how many of the tree's are less.
  void find(const W* HWY_RESTRICT keys, size_t count, W* HWY_RESTRICT nodes) const {
    const size_t lanes = hn::Lanes(words_);
    std::fill_n(nodes, count + lanes, W{0});
    for (size_t width = 1; width < upper_; width *= 2) {
      const auto low = hn::LoadU(words_, memory_ + width - 1);
      const auto high = hn::LoadU(words_, memory_ + width - 1 + lanes);
      for (size_t i = 0; i < count; i += lanes) {
        const auto node = hn::LoadU(words_, nodes + i);
        const auto pivot =
            hn::TwoTablesLookupLanes(words_, low, high, hn::IndicesFromVec(words_, node));
        const auto right = hn::VecFromMask(words_, hn::Lt(pivot, hn::LoadU(words_, keys + i)));
        hn::StoreU(hn::Sub(hn::Add(node, node), right), words_, nodes + i);
      }
    }
    const W* level = memory_ + (4 * lanes);
    for (size_t width = upper_ * lanes; width <= leaves_; level += width, width *= lanes) {
      HWY_UNROLL(8)
      for (size_t i = 0; i < count; ++i) {
        const size_t first = nodes[i] * lanes;
        nodes[i] =
            static_cast<W>(first + hn::CountTrue(words_, hn::Lt(hn::Load(words_, level + first),
                                                                hn::Set(words_, keys[i]))));
      }
    }
  }

 private:
  hn::ScalableTag<W> words_;
  size_t leaves_;
  size_t upper_;
  W* memory_;
};

template <class T>
void bucketize(std::span<const T> values, const Word<T>* codes, Word<T> own,
               std::span<const T> sorted, bool ties_to_own, Word<T>* scratch, Word<T>* buckets) {
  using W = Word<T>;
  const hn::ScalableTag<T> tag;
  const hn::RebindToUnsigned<decltype(tag)> words;
  const size_t lanes = hn::Lanes(tag);
  W* const keys = scratch + (4 * sorted.size()) + (kPaddingSize / 2);
  for (size_t i = 0; i < sorted.size(); i += lanes) {
    hn::StoreU(make_keys(hn::LoadN(tag, sorted.data() + i, sorted.size() - i)), words, keys + i);
  }
  const SearchTree<W> tree({keys, sorted.size()}, scratch);

  constexpr size_t kBlock = 512;
  const auto is_own = [&](size_t i) HWY_ATTR {
    return hn::VecFromMask(
        words, hn::Eq(hn::LoadN(words, codes + i, values.size() - i), hn::Set(words, own)));
  };
  const auto others = hn::Set(words, ties_to_own ? W{0} : hwy::LimitsMax<W>());
  for (size_t first = 0; first < values.size(); first += kBlock) {
    const size_t count = std::min(kBlock, values.size() - first);
    for (size_t i = first; i < first + count; i += lanes) {
      const auto key = make_keys(hn::LoadN(tag, values.data() + i, values.size() - i));
      // A true mask is −1, so this adds 1 to the keys that equal thresholds must precede.
      hn::StoreU(hn::Sub(key, hn::Xor(is_own(i), others)), words, keys + (i - first));
    }
    tree.find(keys, count, buckets + first);
    for (size_t i = first; i < first + count; i += lanes) {
      hn::StoreU(hn::Sub(hn::ShiftLeft<1>(hn::LoadU(words, buckets + i)), is_own(i)), words,
                 buckets + i);
    }
  }
}

}  // namespace ccosil::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ccosil::kernels::cpu {

template <class T>
void Searches<T>::bucketize(std::span<const T> values, const Word<T>* codes, Word<T> own,
                            std::span<const T> sorted, bool ties_to_own, Word<T>* scratch,
                            Word<T>* buckets) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(bucketize<T>)(values, codes, own, sorted, ties_to_own, scratch,
                                                  buckets);
}

template struct Searches<float>;
template struct Searches<double>;

}  // namespace ccosil::kernels::cpu
#endif
