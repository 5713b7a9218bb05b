// Rounds one panel of rows to 8 bits. Included once for each instruction set.
#if defined(CCOSIL_QUANTIZE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef CCOSIL_QUANTIZE_INL_H
#undef CCOSIL_QUANTIZE_INL_H
#else
#define CCOSIL_QUANTIZE_INL_H
#endif

#include "loops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ccosil::kernels::cpu::HWY_NAMESPACE {

class PanelQuantizer {
 public:
  /// A code is stored with `offset` added.
  PanelQuantizer(int64_t feature_count, int32_t offset)
      : shape_(feature_count),
        offset_(offset),
        values_(hwy::AllocateAligned<float>(2 * shape_.get_slot_count() * kPanelRows)) {
    std::fill_n(values_.get(), 2 * shape_.get_slot_count() * kPanelRows, 0.0F);
  }

  /// `rows` has at most `kPanelRows` rows. The other rows of the panel are unspecified.
  template <class T>
  void quantize(Matrix<const T> rows, const T* centre, uint32_t* codes, PanelTerms& terms) {
    for (int64_t f = 0; f < rows.columns; ++f) {
      const T* const HWY_RESTRICT from = rows.data + (f * rows.column_stride);
      float* const HWY_RESTRICT to = &values_[f * kPanelRows];
      const T origin = centre[f];
      if (rows.row_stride == 1 && rows.rows == kPanelRows) {
        // A column-major matrix has too many streams for the hardware prefetcher.
        hwy::Prefetch(from + (2 * kPanelRows));
        hwy::Prefetch(from + (2 * kPanelRows) + kPanelWords);
        std::array<T, kPanelRows> cells;
        std::copy_n(from, kPanelRows, cells.begin());
        for (int64_t i = 0; i < kPanelRows; ++i) to[i] = static_cast<float>(cells[i] - origin);
        continue;
      }
      for (int64_t i = 0; i < rows.rows; ++i)
        to[i] = static_cast<float>(from[i * rows.row_stride] - origin);
    }
    for (int64_t row = 0; row < rows.rows; row += hn::MaxLanes(Tag<float>()))
      quantize_lanes(row, codes, terms);
  }

 private:
  [[nodiscard]] HWY_INLINE Vec<float> load(int64_t chunk, int64_t pair, int64_t half,
                                           int64_t row) const {
    const int64_t feature = (2 * ((pair * shape_.chunk_count) + chunk)) + half;
    return hn::Load(Tag<float>(), &values_[(feature * kPanelRows) + row]);
  }

  [[nodiscard]] HWY_INLINE Vec<float> choose_units(int64_t row) const {
    // Rounding adds at most √32 / 2 to a chunk's length, and 181² is below 2^15.
    constexpr float kMaxChunkLength = 178;
    // It also bounds the sum of a pair, to which rounding adds 1: 255 × 128 is below 2^15.
    constexpr float kMaxCode = 126.9F;
    // Its square is not denormal.
    constexpr float kMinUnit = 1e-17F;
    const Tag<float> tag;
    auto max_square = hn::Zero(tag);
    auto max_value = hn::Zero(tag);
    for (int64_t chunk = 0; chunk < shape_.chunk_count; ++chunk) {
      auto square = hn::Zero(tag);
      for (int64_t pair = 0; pair < shape_.pair_count; ++pair) {
        const auto x = load(chunk, pair, 0, row);
        const auto y = load(chunk, pair, 1, row);
        square = hn::Add(square, hn::MulAdd(x, x, hn::Mul(y, y)));
        max_value =
            hn::Max(max_value, hn::Max(hn::Max(hn::Abs(x), hn::Abs(y)), hn::Abs(hn::Add(x, y))));
      }
      max_square = hn::Max(max_square, square);
    }
    return hn::Max(hn::Max(hn::Mul(hn::Sqrt(max_square), hn::Set(tag, 1 / kMaxChunkLength)),
                           hn::Mul(max_value, hn::Set(tag, 1 / kMaxCode))),
                   hn::Set(tag, kMinUnit));
  }

  void quantize_lanes(int64_t row, uint32_t* codes, PanelTerms& terms) const {
    const Tag<float> tag;
    const Tag<int32_t> words;
    const auto unit = choose_units(row);
    const auto factor = hn::Div(hn::Set(tag, 1), unit);
    auto code_squares = hn::Zero(tag);
    auto residual_squares = hn::Zero(tag);
    auto squares = hn::Zero(tag);
    auto* out = reinterpret_cast<int32_t*>(codes) + (row % kPanelWords);
    for (int64_t chunk = 0; chunk < shape_.chunk_count; ++chunk) {
      for (int64_t pair = 0; pair < shape_.pair_count; ++pair, out += kPanelWords) {
        auto pair_codes = hn::Zero(tag);
        auto pair_residuals = hn::Zero(tag);
        const auto round = [&](int64_t half) HWY_ATTR __attribute__((always_inline)) {
          const auto value = load(chunk, pair, half, row);
          const auto code = hn::NearestInt(hn::Mul(value, factor));
          const auto rounded = hn::ConvertTo(tag, code);
          const auto residual = hn::NegMulAdd(rounded, unit, value);
          pair_codes = hn::MulAdd(rounded, rounded, pair_codes);
          squares = hn::MulAdd(value, value, squares);
          pair_residuals = hn::MulAdd(residual, residual, pair_residuals);
          return hn::And(hn::Add(code, hn::Set(words, offset_)), hn::Set(words, 0xFF));
        };
        const auto low = round(0);
        const auto both = hn::Or(low, hn::ShiftLeft<8>(round(1)));
        hn::Store(row < kPanelWords ? both : hn::Or(hn::Load(words, out), hn::ShiftLeft<16>(both)),
                  words, out);
        code_squares = hn::Add(code_squares, pair_codes);
        residual_squares = hn::Add(residual_squares, pair_residuals);
      }
    }
    hn::StoreU(hn::Sqrt(squares), tag, terms.lengths + row);
    store_terms(row, unit, hn::Mul(code_squares, hn::Mul(unit, unit)), residual_squares, terms);
  }

  HWY_INLINE void store_terms(int64_t row, Vec<float> unit, Vec<float> square,
                              Vec<float> residual_square, PanelTerms& terms) const {
    constexpr float kMaxSquare = 1e36F;
    // For squares that underflow.
    constexpr float kAbsoluteError = 1e-15F;
    // For the root of the cancellation in a bound, and for the rounding of an exact distance.
    const float relative_error = 1e-3F + (2e-7F * static_cast<float>(shape_.get_slot_count()));
    const Tag<float> tag;
    const auto sum = hn::MulAdd(
        hn::Sqrt(residual_square), hn::Set(tag, 1.005F),
        hn::MulAdd(hn::Sqrt(square), hn::Set(tag, relative_error), hn::Set(tag, kAbsoluteError)));
    const auto error = hn::IfThenElse(hn::Lt(square, hn::Set(tag, kMaxSquare)), sum, hn::NaN(tag));
    hn::StoreU(hn::NegMulAdd(error, error, square), tag, terms.norms + row);
    hn::StoreU(unit, tag, terms.units + row);
    hn::StoreU(error, tag, terms.errors + row);
  }

  ChunkShape shape_;
  int32_t offset_;
  /// The centred panel, by feature.
  hwy::AlignedFreeUniquePtr<float[]> values_;
};

}  // namespace ccosil::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
