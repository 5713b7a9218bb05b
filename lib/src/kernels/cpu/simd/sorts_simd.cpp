#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/sorts_simd.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include <hwy/highway.h>

#include "keys-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ccosil::kernels::cpu::HWY_NAMESPACE {

/// Values with a word each, in arrays that have the padding.
template <class T>
struct Tagged {
  T* HWY_RESTRICT values;
  Word<T>* HWY_RESTRICT tags;
  size_t count;
};

/// Copies the values above `floor` to `out`, and sets its count.
template <class T>
void keep_above(std::span<const T> row, T floor, const Word<T>* tags, Tagged<T>& out) {
  const Tag<T> tag;
  const hn::RebindToUnsigned<Tag<T>> words;
  const auto threshold_vector = hn::Set(tag, floor);
  const Tagged<T> to = out;
  size_t kept = 0;
  for_each_vector(tag, row.size(), [&](size_t i, size_t count) HWY_ATTR {
    const auto values = hn::LoadNOr(threshold_vector, tag, row.data() + i, count);
    const auto keep = hn::Gt(values, threshold_vector);
    const auto given = tags == nullptr ? hn::Iota(words, i) : hn::LoadN(words, tags + i, count);
    hn::StoreU(hn::Compress(values, keep), tag, to.values + kept);
    hn::StoreU(hn::Compress(given, hn::RebindMask(words, keep)), words, to.tags + kept);
    kept += hn::CountTrue(tag, keep);
  });
  out.count = kept;
}

/// Sorts entries of two words: the tag, then the key, which is the high half.
template <class T>
void sort_exactly(Tagged<T> row, Word<T>* scratch) {
  using Entry = std::conditional_t<sizeof(T) == 4, uint64_t, hwy::K64V64>;
  static_assert(std::endian::native == std::endian::little);
  const Tag<T> tag;
  const hn::RebindToUnsigned<Tag<T>> words;
  for (size_t i = 0; i < row.count; i += hn::Lanes(tag)) {
    hn::StoreInterleaved2(hn::LoadU(words, row.tags + i), make_keys(hn::LoadU(tag, row.values + i)),
                          words, scratch + (2 * i));
  }
  hwy::VQSort(HWY_RCAST_ALIGNED(Entry*, scratch), row.count, hwy::SortAscending());
  for (size_t i = 0; i < row.count; i += hn::Lanes(tag)) {
    hn::Vec<decltype(words)> tags;
    hn::Vec<decltype(words)> keys;
    hn::LoadInterleaved2(words, scratch + (2 * i), tags, keys);
    hn::StoreU(tags, words, row.tags + i);
    hn::StoreU(hn::BitCast(tag, flip_order(keys)), tag, row.values + i);
  }
}

/// Writes 32-bit keys: the quantized distance from the row's maximum in the high bits, and the
/// entry's index in the low bits.
template <class T>
void make_coarse_keys(Tagged<T> row, MinMax<T> range, int index_bits, uint32_t* keys) {
  const Tag<T> tag;
  const hn::Rebind<float, Tag<T>> floats;
  const hn::Rebind<uint32_t, Tag<T>> words;
  // Depths are mapped to [1, 16) and read as bits: four octaves, finest where the values are large.
  const auto scale = hn::Set(tag, T{14.9} / (range.maximum - range.minimum));
  for (size_t i = 0; i < row.count; i += hn::Lanes(tag)) {
    const auto depth =
        hn::MulAdd(hn::Sub(hn::Set(tag, range.maximum), hn::LoadU(tag, row.values + i)), scale,
                   hn::Set(tag, T{1}));
    hn::Vec<decltype(words)> bits;
    if constexpr (std::is_same_v<T, double>) {
      bits = hn::BitCast(words, hn::DemoteTo(floats, depth));
    } else {
      bits = hn::BitCast(words, depth);
    }
    bits = hn::ShiftLeft<7>(hn::Sub(bits, hn::BitCast(words, hn::Set(floats, 1))));
    hn::StoreU(hn::Or(hn::And(bits, hn::Set(words, ~0U << index_bits)), hn::Iota(words, i)), words,
               keys + i);
  }
}

/// Swaps the neighbours that are out of order, among the pairs that start at `first`, `first`
/// + 2...
template <class T>
void swap_pairs(Tagged<T> row, size_t first) {
  const Tag<T> tag;
  const hn::RebindToUnsigned<Tag<T>> words;
  if constexpr (hn::MaxLanes(tag) > 1) {
    for (size_t i = first; i + hn::Lanes(tag) <= row.count; i += hn::Lanes(tag)) {
      const auto values = hn::LoadU(tag, row.values + i);
      const auto tags = hn::LoadU(words, row.tags + i);
      const auto swap = hn::Lt(hn::DupEven(values), hn::DupOdd(values));
      hn::StoreU(hn::IfThenElse(swap, hn::Reverse2(tag, values), values), tag, row.values + i);
      hn::StoreU(hn::IfThenElse(hn::RebindMask(words, swap), hn::Reverse2(words, tags), tags),
                 words, row.tags + i);
    }
  }
}

/// An insertion sort, for a row that is nearly in order. Returns false if it proves not to be.
template <class T>
bool try_insertion_sort(Tagged<T> row) {
  const Tag<T> tag;
  std::fill_n(row.values + row.count, hn::Lanes(tag), -std::numeric_limits<T>::infinity());
  size_t moves = 0;
  for (size_t i = 1; i < row.count && moves <= row.count;) {
    const auto out_of_order =
        hn::Gt(hn::LoadU(tag, row.values + i), hn::LoadU(tag, row.values + i - 1));
    if (hn::AllFalse(tag, out_of_order)) {
      i += hn::Lanes(tag);
      continue;
    }
    i += hn::FindKnownFirstTrue(tag, out_of_order);
    for (size_t j = i++; j > 0 && row.values[j] > row.values[j - 1]; --j, ++moves) {
      std::swap(row.values[j], row.values[j - 1]);
      std::swap(row.tags[j], row.tags[j - 1]);
    }
  }
  return moves <= row.count;
}

/// Keys of half the width sort twice as fast, and leave only near ties to be put in order.
template <class T>
bool sort_coarsely(Tagged<T> from, MinMax<T> range, uint32_t* HWY_RESTRICT keys, Tagged<T> to) {
  const int index_bits = std::bit_width(from.count);
  make_coarse_keys(from, range, index_bits, keys);
  hwy::VQSort(keys, from.count, hwy::SortAscending());
  const uint32_t mask = (1U << index_bits) - 1;
  HWY_UNROLL(4)
  for (size_t i = 0; i < from.count; ++i) {
    to.values[i] = from.values[keys[i] & mask];
    to.tags[i] = from.tags[keys[i] & mask];
  }
  // The more bits the indices take, the more near ties there are.
  for (int pass = 0; pass < 2 * (index_bits - 11); ++pass) swap_pairs(to, pass % 2);
  return try_insertion_sort(to);
}

template <class T>
void mark_ties(Tagged<T> row) {
  const Tag<T> tag;
  const hn::RebindToUnsigned<Tag<T>> words;
  row.values[row.count] = std::numeric_limits<T>::quiet_NaN();
  for (size_t i = 0; i < row.count; i += hn::Lanes(tag)) {
    const auto tied = hn::Eq(hn::LoadU(tag, row.values + i), hn::LoadU(tag, row.values + i + 1));
    const auto marks =
        hn::IfThenElseZero(hn::RebindMask(words, tied), hn::Set(words, kTiedWithNextFlag<T>));
    hn::StoreU(hn::Or(hn::LoadU(words, row.tags + i), marks), words, row.tags + i);
  }
}

template <class T>
size_t rank_above(std::span<const T> row, T floor, const Word<T>* tags, Word<T>* scratch, T* sorted,
                  Word<T>* ranking) {
  constexpr size_t kMaxCoarse = size_t{1} << 15U;
  const size_t capacity = hwy::RoundUpTo(row.size(), 64) + 64;
  Tagged<T> head{reinterpret_cast<T*>(scratch), scratch + capacity, 0};
  keep_above(row, floor, tags, head);
  if (head.count == 0) return 0;
  const Tagged<T> out{sorted, ranking, head.count};
  const auto range = Scans<T>::find_min_max({head.values, head.count});
  const T span = range.maximum - range.minimum;
  if (head.count < kMaxCoarse && std::isfinite(span) && std::isfinite(16 / span)) {
    if (!sort_coarsely(head, range, reinterpret_cast<uint32_t*>(scratch + (2 * capacity)), out))
      sort_exactly(out, scratch);
  } else {
    std::copy_n(head.values, head.count, out.values);
    std::copy_n(head.tags, head.count, out.tags);
    sort_exactly(out, scratch);
  }
  mark_ties(out);
  return head.count;
}

}  // namespace ccosil::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ccosil::kernels::cpu {

template <class T>
size_t Sorts<T>::rank_above(std::span<const T> row, T floor, const Word<T>* tags, Word<T>* scratch,
                            T* sorted, Word<T>* ranking) {
  HWY_EXPORT_T(table, rank_above<T>);
  return HWY_DYNAMIC_DISPATCH_T(table)(row, floor, tags, scratch, sorted, ranking);
}

template struct Sorts<float>;
template struct Sorts<double>;

}  // namespace ccosil::kernels::cpu
#endif
