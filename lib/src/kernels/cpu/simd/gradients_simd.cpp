// The gradients of the pairwise distances.
#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/gradients_simd.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include <hwy/highway.h>

#include "pair_terms-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ccosil::kernels::cpu::HWY_NAMESPACE {

template <class T, class Term>
constexpr T kGradientScale = std::is_same_v<Term, MinusSquared<T>> ? 2 : 1;

// The lanes hold different features, so that neither gradient needs a sum across lanes.
template <size_t Rows, class T, class Term>
HWY_INLINE void add_row_gradients(const Term& term, Matrix<const T> a, const T* HWY_RESTRICT b,
                                  Matrix<const T> grad_output, const T* value, Matrix<T> da,
                                  T* HWY_RESTRICT db) {
  const Tag<T> tag;
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  const auto features = static_cast<size_t>(a.columns);
  std::array<Vec<T>, Rows> x;
  std::array<Vec<T>, Rows> dx;
  HWY_UNROLL(8)
  for (size_t k = 0; k < Rows; ++k) {
    const auto i = static_cast<int64_t>(k);
    x[k] = hn::LoadN(tag, a.data + (i * a.row_stride), features);
    dx[k] = hn::Zero(tag);
  }
  for (int64_t j = 0; j < grad_output.columns; ++j) {
    const auto y = hn::Load(tag, b + (j * lanes));
    auto dy = hn::Load(tag, db + (j * lanes));
    HWY_UNROLL(8)
    for (size_t k = 0; k < Rows; ++k) {
      const int64_t pair = (static_cast<int64_t>(k) * grad_output.row_stride) + j;
      term.add_gradient(hn::Set(tag, grad_output.data[pair]), x[k], y, value + pair, dx[k], dy);
    }
    hn::Store(dy, tag, db + (j * lanes));
  }
  HWY_UNROLL(8)
  for (size_t k = 0; k < Rows; ++k) {
    T* to = da.data + (static_cast<int64_t>(k) * da.row_stride);
    const auto scale = hn::Set(tag, kGradientScale<T, Term>);
    hn::StoreN(hn::MulAdd(dx[k], scale, hn::LoadN(tag, to, features)), tag, to, features);
  }
}

template <class T, class Term>
void add_dense_gradients(const Term& term, Matrix<const T> a, Matrix<const T> b,
                         Matrix<const T> grad_output, const T* value, T* da, T* db) {
  constexpr int64_t kRows = HWY_MAX_BYTES >= 64 ? 8 : 4;
  constexpr int64_t kColumns = 256;
  const Tag<T> tag;
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  const int64_t d = a.columns;
  const auto buffer = hwy::AllocateAligned<T>(static_cast<size_t>(2 * kColumns * lanes));
  T* const y = buffer.get();
  T* const dy = y + (kColumns * lanes);
  for (int64_t j = 0; j < b.rows; j += kColumns) {
    for (int64_t f = 0; f < d; f += lanes) {
      const auto block = b.slice_rows(j, kColumns).slice_columns(f, lanes);
      std::fill_n(y, block.rows * lanes, T{0});
      std::fill_n(dy, block.rows * lanes, T{0});
      copy_block(block, y, lanes);
      for (int64_t i = 0; i < a.rows;) {
        const auto x = a.slice_rows(i, kRows).slice_columns(f, lanes);
        const auto weights = grad_output.slice_rows(i, kRows).slice_columns(j, kColumns);
        const T* values = value + (weights.data - grad_output.data);
        const Matrix<T> dx{da + (i * d) + f, x.rows, x.columns, d, 1};
        const bool full = x.rows == kRows;
        full ? add_row_gradients<kRows>(term, x, y, weights, values, dx, dy)
             : add_row_gradients<1>(term, x, y, weights, values, dx, dy);
        i += full ? kRows : 1;
      }
      for (int64_t k = 0; k < block.rows; ++k) {
        const auto sum =
            hn::Mul(hn::Load(tag, dy + (k * lanes)), hn::Set(tag, kGradientScale<T, Term>));
        hn::StoreN(sum, tag, db + ((j + k) * d) + f, static_cast<size_t>(block.columns));
      }
    }
  }
}

/// Writes the columns at which a row is not 0, and returns how many there are.
template <class T>
size_t find_nonzero(const T* row, size_t size, Word<T>* HWY_RESTRICT columns) {
  const Tag<T> tag;
  const hn::RebindToUnsigned<Tag<T>> words;
  size_t found = 0;
  for_each_vector(tag, size, [&](size_t i, size_t count) HWY_ATTR {
    const auto keep =
        hn::RebindMask(words, hn::Not(hn::Eq(hn::LoadN(tag, row + i, count), hn::Zero(tag))));
    hn::StoreU(hn::Compress(hn::Iota(words, i), keep), words, columns + found);
    found += hn::CountTrue(words, keep);
  });
  return found;
}

/// Whether so few pairs have a gradient that the sparse path is faster, estimated from a sample of
/// rows.
template <class T>
bool is_sparse(Matrix<const T> grad_output, Word<T>* scratch) {
  size_t sampled_count = 0;
  size_t found = 0;
  for (int64_t i = 0; i < grad_output.rows; i += 1 + (grad_output.rows / 8)) {
    sampled_count += static_cast<size_t>(grad_output.columns);
    found += find_nonzero(grad_output.data + (i * grad_output.row_stride),
                          static_cast<size_t>(grad_output.columns), scratch);
  }
  return 6 * found < sampled_count;
}

template <class T, class Term>
void add_sparse_gradients(const Term& term, Matrix<const T> a, Matrix<const T> b,
                          Matrix<const T> grad_output, const T* value, T* da, T* db,
                          Word<T>* columns) {
  const Tag<T> tag;
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  const int64_t d = a.columns;
  const int64_t width = (d + lanes - 1) / lanes * lanes;
  // Rows of `b` and of their gradient, in blocks that stay in the cache.
  const int64_t max_count = std::clamp<int64_t>((int64_t{1} << 15) / width, 64, b.rows + 64);
  const auto buffer = hwy::AllocateAligned<T>(static_cast<size_t>(2 * max_count * width));
  T* const HWY_RESTRICT y = buffer.get();
  T* const HWY_RESTRICT dy = y + (max_count * width);
  std::fill_n(y, max_count * width, T{0});
  for (int64_t first = 0; first < b.rows; first += max_count) {
    const auto block = b.slice_rows(first, max_count);
    copy_block(block, y, width);
    std::fill_n(dy, block.rows * width, T{0});
    for (int64_t i = 0; i < a.rows; ++i) {
      const int64_t pair = (i * grad_output.row_stride) + first;
      const T* const weights = grad_output.data + pair;
      const size_t found = find_nonzero(weights, static_cast<size_t>(block.rows), columns);
      for (int64_t f = 0; f < d; f += lanes) {
        const auto count = static_cast<size_t>(d - f);
        const auto x = hn::LoadN(tag, a.data + (i * d) + f, count);
        auto dx = hn::LoadN(tag, da + (i * d) + f, count);
        for (size_t k = 0; k < found; ++k) {
          const auto j = static_cast<int64_t>(columns[k]);
          auto sum = hn::Load(tag, dy + (j * width) + f);
          term.add_gradient(hn::Set(tag, weights[j] * kGradientScale<T, Term>), x,
                            hn::Load(tag, y + (j * width) + f), value + pair + j, dx, sum);
          hn::Store(sum, tag, dy + (j * width) + f);
        }
        hn::StoreN(dx, tag, da + (i * d) + f, count);
      }
    }
    for (int64_t j = 0; j < block.rows; ++j)
      std::copy_n(dy + (j * width), d, db + ((first + j) * d));
  }
}

template <class T>
void pairs_backward(Matrix<const T> a, Matrix<const T> b, PairOp op, Matrix<const T> grad_output,
                    const T* value, T* da, T* db) {
  const auto columns = hwy::AllocateAligned<Word<T>>(static_cast<size_t>(b.rows) + kPaddingSize);
  const bool sparse = is_sparse(grad_output, columns.get());
  with_distance<T>(op, [&](const auto& term) HWY_ATTR {
    sparse ? add_sparse_gradients(term, a, b, grad_output, value, da, db, columns.get())
           : add_dense_gradients(term, a, b, grad_output, value, da, db);
  });
}

}  // namespace ccosil::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ccosil::kernels::cpu {

template <class T>
void Gradients<T>::compute_pairwise(Matrix<const T> a, Matrix<const T> b, PairOp op,
                                    Matrix<const T> grad_output, const T* value, T* da, T* db) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(pairs_backward<T>)(a, b, op, grad_output, value, da, db);
}

template struct Gradients<float>;
template struct Gradients<double>;

}  // namespace ccosil::kernels::cpu
#endif
