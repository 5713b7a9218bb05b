// Selects the rows that may be near a query, by the triangle inequality on rounded rows.
#include <hwy/cache_control.h>

#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "quantized.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/quantized_simd.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include <hwy/highway.h>

#include "quantize-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ccosil::kernels::cpu::HWY_NAMESPACE {

/// The product instruction takes unsigned rows and signed queries.
constexpr int32_t kRowOffset = 128;
/// Added to the sum in the low half of a word, so that it is not negative.
constexpr int32_t kLowBias = 1 << 15;

template <class T>
void quantize_rows(Matrix<const T> rows, const T* centre, int64_t first_panel,
                   const QuantizedPanels& panels) {
  PanelQuantizer quantizer(rows.columns, kRowOffset);
  for (int64_t first = 0, panel = first_panel; first < rows.rows; first += kPanelRows, ++panel)
    quantizer.quantize(rows.slice_rows(first, kPanelRows), centre,
                       &panels.codes[panel * panels.shape.get_slot_count() * kPanelWords],
                       panels.terms[panel]);
}

/// `Quantized::select` for one block of queries.
class CandidateScan {
 public:
  template <class T>
  CandidateScan(Matrix<const T> queries, const T* centre, const QuantizedPanels& panels,
                std::span<CandidateList> lists)
      : panels_(&panels),
        shape_(panels.shape),
        query_stride_(shape_.get_slot_count() + shape_.chunk_count),
        query_codes_(hwy::AllocateAligned<uint32_t>(queries.rows * query_stride_)) {
    PanelQuantizer quantizer(queries.columns, 0);
    const auto codes = hwy::AllocateAligned<uint32_t>(shape_.get_slot_count() * kPanelWords);
    PanelTerms terms{};
    queries_.reserve(lists.size());
    for (int64_t index = 0; index < queries.rows; ++index) {
      const int64_t row = index % kPanelRows;
      if (row == 0)
        quantizer.quantize(queries.slice_rows(index, kPanelRows), centre, codes.get(), terms);
      unpack_query(codes.get(), row, &query_codes_[index * query_stride_]);
      const float error = terms.errors[row];
      queries_.push_back({&lists[index], terms.norms[row] + (error * error), 2 * terms.units[row],
                          error, terms.lengths[row]});
      queries_.back().update_limit();
    }
  }

  HWY_FLATTEN void run(int64_t first, int64_t last) {
    constexpr int64_t kBlockBytes = int64_t{16} * 1024;
    first_ = first;
    last_ = last;
    const int64_t panel_bytes =
        (shape_.get_slot_count() * 2 * kPanelRows) + int64_t{sizeof(PanelTerms)};
    const int64_t block_size = std::max<int64_t>(1, kBlockBytes / panel_bytes);
    const int64_t end = (last + kPanelRows - 1) / kPanelRows;
    for (int64_t begin = first / kPanelRows; begin < end; begin += block_size) {
      const int64_t block_end = std::min(end, begin + block_size);
      size_t query = 0;
      for (; query + kRows <= queries_.size(); query += kRows) scan<kRows>(query, begin, block_end);
      for (; query < queries_.size(); ++query) scan<1>(query, begin, block_end);
    }
  }

 private:
  static constexpr size_t kLanes = hn::MaxLanes(Tag<float>());
  static constexpr size_t kVectors = kPanelWords / kLanes;
  /// Eight sums stay in the registers.
  static constexpr size_t kRows = 8 / kVectors;

  struct Query {
    CandidateList* list;
    float square;
    float twice_unit;
    float error;
    float length;
    /// Twice the radius, widened by `error`; and the square of that radius minus `square`.
    float twice_reach = 0;
    float limit = 0;

    void update_limit() {
      const float reach = list->radius() + error;
      twice_reach = 2 * reach;
      limit = list->has_overflowed() ? -std::numeric_limits<float>::infinity()
                                     : (reach * reach) - square;
    }
  };

  /// For each chunk, the start of its sum, which cancels `kRowOffset`, and then its pairs. Each
  /// fills both halves of a word.
  void unpack_query(const uint32_t* codes, int64_t row, uint32_t* out) const {
    constexpr uint32_t kBothHalves = 0x10001;
    const uint32_t shift = row < kPanelWords ? 0 : 16;
    codes += row % kPanelWords;
    for (int64_t chunk = 0; chunk < shape_.chunk_count; ++chunk) {
      uint32_t& start = *out++;
      int32_t sum = 0;
      for (int64_t pair = 0; pair < shape_.pair_count; ++pair, codes += kPanelWords) {
        const auto both = static_cast<uint16_t>(*codes >> shift);
        sum += static_cast<int8_t>(both) + static_cast<int8_t>(both >> 8U);
        *out++ = both * kBothHalves;
      }
      start = static_cast<uint16_t>(-kRowOffset * sum) * kBothHalves ^ kLowBias;
    }
  }

  /// One chunk's dot products, by query and vector. The sums wrap around until they are complete.
  template <size_t Rows>
  HWY_INLINE std::array<Vec<int32_t>, Rows * kVectors> multiply_chunk(const uint32_t* queries,
                                                                      const uint32_t* rows) const {
    const Tag<uint32_t> words;
    // GCC copies and spills sums of Highway's integer vectors, whose raw lanes have another width.
    using Sums [[gnu::vector_size(sizeof(Vec<int16_t>))]] = uint16_t;
    const auto load_query = [&](size_t row, int64_t index) HWY_ATTR {
      return hn::Set(words, queries[(row * query_stride_) + index]);
    };
    Sums sums[Rows * kVectors];
    for_each_index<Rows * kVectors>(
        [&](auto k) HWY_ATTR { sums[k] = __builtin_bit_cast(Sums, load_query(k / kVectors, 0)); });
    for (int64_t pair = 1; pair <= shape_.pair_count; ++pair, rows += kPanelWords) {
      for_each_index<Rows * kVectors>([&](auto k) HWY_ATTR {
        const auto x = hn::BitCast(Tag<uint8_t>(), hn::Load(words, rows + (k % kVectors * kLanes)));
        const auto y = hn::BitCast(Tag<int8_t>(), load_query(k / kVectors, pair));
        sums[k] += __builtin_bit_cast(Sums, hn::SatWidenMulPairwiseAdd(Tag<int16_t>(), x, y));
      });
    }
    std::array<Vec<int32_t>, Rows * kVectors> result;
    for_each_index<Rows * kVectors>(
        [&](auto k) HWY_ATTR { result[k] = __builtin_bit_cast(Vec<int32_t>, sums[k]); });
    return result;
  }

  /// For each query, sets `dots` to the sums of the words, then to those of their high halves.
  template <size_t Rows>
  HWY_INLINE void multiply_panel(size_t query, int64_t panel, int32_t* dots) const {
    const Tag<int32_t> words;
    const uint32_t* queries = &query_codes_[query * query_stride_];
    const uint32_t* rows = &panels_->codes[panel * shape_.get_slot_count() * kPanelWords];
    // The low halves have no sign, so they are the sum of the words minus that of the high halves.
    const auto add_chunk = [&](auto is_first) HWY_ATTR {
      const auto sums = multiply_chunk<Rows>(queries, rows);
      for_each_index<Rows * kVectors>([&](auto k) HWY_ATTR {
        int32_t* const out = dots + (k / kVectors * kPanelRows) + (k % kVectors * kLanes);
        const auto high = hn::ShiftRight<16>(sums[k]);
        hn::Store(is_first ? sums[k] : hn::Add(sums[k], hn::Load(words, out)), words, out);
        hn::Store(is_first ? high : hn::Add(high, hn::Load(words, out + kPanelWords)), words,
                  out + kPanelWords);
      });
      queries += shape_.pair_count + 1;
      rows += shape_.pair_count * kPanelWords;
    };
    add_chunk(std::true_type());
    for (int64_t chunk = 1; chunk < shape_.chunk_count; ++chunk) add_chunk(std::false_type());
  }

  /// The dot products from `row` on, in the result of `multiply_panel` for one query.
  [[nodiscard]] HWY_INLINE Vec<int32_t> load_dots(const int32_t* sums, size_t row) const {
    const Tag<int32_t> words;
    const auto loaded = hn::Load(words, sums + row);
    if (row >= kPanelWords) return loaded;
    const auto high = hn::ShiftLeft<16>(hn::Load(words, sums + kPanelWords + row));
    return hn::Sub(hn::Sub(loaded, high),
                   hn::Set(words, kLowBias * static_cast<int32_t>(shape_.chunk_count)));
  }

  /// Whether each row from `row` on is provably outside the query's radius.
  [[nodiscard]] HWY_INLINE auto find_far_rows(const Query& query, const PanelTerms& terms,
                                              const int32_t* dots, size_t row) const {
    const Tag<float> tag;
    const auto products =
        hn::Mul(hn::ConvertTo(tag, load_dots(dots, row)), hn::Load(tag, terms.units + row));
    const auto norms =
        hn::NegMulAdd(hn::Load(tag, terms.errors + row), hn::Set(tag, query.twice_reach),
                      hn::Load(tag, terms.norms + row));
    return hn::Gt(hn::NegMulAdd(products, hn::Set(tag, query.twice_unit), norms),
                  hn::Set(tag, query.limit));
  }

  /// The bounds of a distance, or NaN. The triangle inequality is the tighter one for a near row,
  /// and the error of the dot product for a far one.
  [[nodiscard]] std::pair<float, float> compute_bounds(const Query& query, const PanelTerms& terms,
                                                       int lane, int32_t dot) const {
    const float error = terms.errors[lane];
    const float length = terms.lengths[lane];
    const float twice_product = static_cast<float>(dot) * terms.units[lane] * query.twice_unit;
    const float distance =
        std::sqrt(std::abs(query.square + terms.norms[lane] + (error * error) - twice_product));
    const float squares = (query.length * query.length) + (length * length);
    const float rounding = 1e-6F * static_cast<float>(shape_.get_slot_count() + 4) * squares;
    const float square_error =
        rounding + (2 * ((query.error * (length + error)) + (query.length * error)));
    return {std::max(distance - query.error - error,
                     std::sqrt(std::max(squares - twice_product - square_error, 0.0F))),
            std::min(distance + query.error + error,
                     std::sqrt(squares - twice_product + square_error))};
  }

  HWY_NOINLINE void add_candidates(Query& query, int64_t panel, const int32_t* dots) const {
    const PanelTerms& terms = panels_->terms[panel];
    uint32_t far_bits = 0;
    HWY_ALIGN int32_t products[kPanelRows];
    for (size_t row = 0; row < kPanelRows; row += kLanes) {
      far_bits |= hn::BitsFromMask(Tag<float>(), find_far_rows(query, terms, dots, row)) << row;
      hn::Store(load_dots(dots, row), Tag<int32_t>(), products + row);
    }
    for (uint32_t bits = ~far_bits; bits != 0; bits &= bits - 1) {
      const int lane = std::countr_zero(bits);
      const int64_t row = (panel * kPanelRows) + lane;
      if (row < first_ || row >= last_) continue;
      const auto [lower, upper] = compute_bounds(query, terms, lane, products[lane]);
      query.list->add(lower, upper, row - first_);
    }
    query.update_limit();
  }

  template <size_t Rows>
  HWY_INLINE void scan(size_t first_query, int64_t begin, int64_t end) {
    // On the stack, the compiler would store each sum twice.
    int32_t* const dots = dots_.get();
    for (int64_t panel = begin; panel < end; ++panel) {
      multiply_panel<Rows>(first_query, panel, dots);
      const PanelTerms& terms = panels_->terms[panel];
      for (size_t index = 0; index < Rows; ++index) {
        Query& query = queries_[first_query + index];
        const int32_t* const row_dots = dots + (index * kPanelRows);
        auto is_far = find_far_rows(query, terms, row_dots, 0);
        for_each_index<(2 * kVectors) - 1>([&](auto k) HWY_ATTR {
          is_far = hn::And(is_far, find_far_rows(query, terms, row_dots, (k + 1) * kLanes));
        });
        if (HWY_UNLIKELY(!hn::AllTrue(Tag<float>(), is_far)))
          add_candidates(query, panel, row_dots);
      }
    }
  }

  const QuantizedPanels* panels_;
  ChunkShape shape_;
  int64_t query_stride_;
  hwy::AlignedFreeUniquePtr<uint32_t[]> query_codes_;
  std::vector<Query> queries_;
  hwy::AlignedFreeUniquePtr<int32_t[]> dots_ = hwy::AllocateAligned<int32_t>(kRows * kPanelRows);
  int64_t first_ = 0;
  int64_t last_ = 0;
};

template <class T>
void select_rows(Matrix<const T> queries, const T* centre, const QuantizedPanels& panels,
                 int64_t first, int64_t last, std::span<CandidateList> lists) {
  CandidateScan(queries, centre, panels, lists).run(first, last);
}

}  // namespace ccosil::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ccosil::kernels::cpu {

QuantizedPanels::QuantizedPanels(int64_t row_count, int64_t feature_count) : shape(feature_count) {
  const int64_t panel_count = (row_count + kPanelRows - 1) / kPanelRows;
  const int64_t word_count = shape.get_slot_count() * kPanelWords;
  codes = hwy::AllocateAligned<uint32_t>(panel_count * word_count);
  terms = hwy::AllocateAligned<PanelTerms>(panel_count);
  if (!codes || !terms) throw std::bad_alloc();
  // The rows may not fill the last panel.
  std::fill_n(&codes[(panel_count - 1) * word_count], word_count, 0);
  terms[panel_count - 1] = {};
}

template <class T>
void Quantized<T>::quantize(Matrix<const T> rows, const T* centre, int64_t first_panel,
                            const QuantizedPanels& panels) {
  HWY_EXPORT_T(table, quantize_rows<T>);
  HWY_DYNAMIC_DISPATCH_T(table)(rows, centre, first_panel, panels);
}

template <class T>
void Quantized<T>::select(Matrix<const T> queries, const T* centre, const QuantizedPanels& panels,
                          int64_t first, int64_t last, std::span<CandidateList> lists) {
  HWY_EXPORT_T(table, select_rows<T>);
  HWY_DYNAMIC_DISPATCH_T(table)(queries, centre, panels, first, last, lists);
}

template struct Quantized<float>;
template struct Quantized<double>;

}  // namespace ccosil::kernels::cpu
#endif
