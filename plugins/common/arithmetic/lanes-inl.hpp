// Lane-wise helpers. Highway includes this file once for each instruction set.
#if defined(HARNESS_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HARNESS_LANES_INL
#undef HARNESS_LANES_INL
#else
#define HARNESS_LANES_INL
#endif

#include <hwy/highway.h>

#include <cfenv>

#include "common/arithmetic/tiles.hpp"

HWY_BEFORE_NAMESPACE();
namespace harness::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;

using Words = Vector<std::int32_t>;

template <class T>
constexpr int lanes = static_cast<int>(hn::MaxLanes(Tag<T>()));
// Two vectors across, so that a grid tile has eight independent sums to hide the FMA's latency.
constexpr int across = 2;
template <class T>
constexpr int width = across * lanes<T>;

template <class T>
HWY_INLINE Vector<T> all(T value) {
  return hn::Set(Tag<T>(), value);
}

HWY_INLINE Words in_each_byte(std::uint32_t value) {
  return all(static_cast<std::int32_t>(value * 0x01010101));
}

template <class T>
HWY_INLINE Vector<T> load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}

template <class T>
HWY_INLINE void store(Vector<T> value, T* to) {
  hn::StoreU(value, Tag<T>(), to);
}

template <class T>
HWY_INLINE Vector<T> b_at(const T* panel, Index k, int column) {
  return load(panel + k * width<T> + column * lanes<T>);
}

template <bool Paired, class T>
HWY_INLINE Vector<T> a_at(const T* panel, Index k, int row, int column) {
  if constexpr (Paired) return b_at(panel, k, column);
  return all(panel[k * tile_rows + row]);
}

// Highway's MulAdd rounds twice on targets that have no FMA.
template <class T>
HWY_INLINE Vector<T> fused(Vector<T> a, Vector<T> b, Vector<T> c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  T x[lanes<T>], y[lanes<T>], z[lanes<T>];
  store(a, x);
  store(b, y);
  store(c, z);
  for (int i = 0; i < lanes<T>; ++i) z[i] = std::fma(x[i], y[i], z[i]);
  return load(z);
#endif
}

// 2^floor(log2 |x|), and 0 for zero.
template <class T>
HWY_INLINE Vector<T> power_below(Vector<T> x) {
  return hn::And(x, all(std::numeric_limits<T>::infinity()));
}

// 2^bits / power, for a power of two, without a division.
template <class T>
HWY_INLINE Vector<T> reciprocal(Vector<T> power, int bits) {
  using Word = hwy::MakeSigned<T>;
  constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
  constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  const auto twice_bias =
      static_cast<Word>(static_cast<hwy::MakeUnsigned<T>>(2 * bias + bits) << fraction_bits);
  return hn::BitCast(Tag<T>(), hn::Sub(all(twice_bias), hn::BitCast(Tag<Word>(), power)));
}

// Toward zero, for values that fit. On x86, ConvertTo spends three more instructions on the rest.
HWY_INLINE Vector<std::int32_t> truncated(Vector<float> x) {
#if HWY_TARGET == HWY_AVX2
  return {_mm256_cvttps_epi32(x.raw)};
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return {_mm512_cvttps_epi32(x.raw)};
#else
  return hn::ConvertTo(Tag<std::int32_t>(), x);
#endif
}

// Keeps the compiler from regrouping a sum of integers, for which it has too few registers.
HWY_INLINE Words in_order(Words sum) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  asm("" : "+v"(sum.raw));
#endif
  return sum;
}

// While it lives. The arithmetic must be in a function that is not inlined, or it may be moved out.
class RoundingTowardZero {
 public:
  RoundingTowardZero(const RoundingTowardZero&) = delete;
  RoundingTowardZero& operator=(const RoundingTowardZero&) = delete;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2  // fesetround sets the x87 unit too, which is slow
  RoundingTowardZero() : before_(_mm_getcsr()) { _mm_setcsr(before_ | _MM_ROUND_TOWARD_ZERO); }
  ~RoundingTowardZero() { _mm_setcsr(before_); }
#else
  RoundingTowardZero() : before_(std::fegetround()) { std::fesetround(FE_TOWARDZERO); }
  ~RoundingTowardZero() { std::fesetround(static_cast<int>(before_)); }
#endif

 private:
  unsigned before_;
};

// As round_to does, to nearest even, for a format narrower than double that has an infinity.
HWY_INLINE Vector<double> rounded(Vector<double> x, Format format) {
  const Vector<double> power =
      hn::Min(hn::Max(power_below<double>(x), all(least_normal(format))), all(0x1p200));
  const Vector<double> shifter = power * all(unit_roundoff(format) * 0x1p53);
  const Vector<double> nearest = (hn::Abs(x) + shifter) - shifter;
  const auto overflows = nearest > all(traits(format).largest);
  return hn::CopySign(
      hn::IfThenElse(overflows, all(std::numeric_limits<double>::infinity()), nearest), x);
}

// The same for floats. Where the exponent is fp32's, it can round in the other ways too.
HWY_INLINE Vector<float> rounded(Vector<float> x, Format format, Rounding rounding) {
  const Tag<float> floats;
  const FormatTraits& f = traits(format);
  const int dropped = 23 - f.fraction_bits;
  const auto magnitude = hn::Abs(x);
  const auto least = all(static_cast<float>(least_normal(format)));
  const auto shifter = least * all(static_cast<float>(1 << dropped));
  const Words bits = hn::BitCast(Tag<std::int32_t>(), magnitude);
  const auto half = all<std::int32_t>(rounding == Rounding::toward_zero ? 0 : 1 << (dropped - 1));
  const auto is_even = hn::And(bits, all<std::int32_t>(1 << dropped)) == all<std::int32_t>(0);
  const Words tie =
      rounding == Rounding::nearest_even ? hn::VecFromMask(Tag<std::int32_t>(), is_even) : all(0);
  auto nearest = hn::BitCast(floats, hn::And(bits + half + tie, all(-(1 << dropped))));
  if (f.exponent_bits < 8) {
    nearest = hn::IfThenElse(magnitude < least, (magnitude + shifter) - shifter, nearest);
    nearest = hn::IfThenElse(nearest > all(static_cast<float>(f.largest)),
                             all(std::numeric_limits<float>::infinity()), nearest);
  }
  return hn::IfThenElse(x == x, hn::CopySign(nearest, x), x);  // NOLINT(misc-redundant-expression)
}

// What follows each operation of a recipe: rounding to a type narrower than T, and flushing.
template <class T>
struct Finish {
  Finish(const Recipe& recipe, Format type)
      : format(type),
        narrows(std::is_same_v<T, double> && type != Format::fp64),
        flush_below(recipe.flush_to_zero ? static_cast<T>(least_normal(recipe.sum_format())) : 0) {}

  bool does_nothing() const { return !narrows && flush_below == 0; }

  HWY_INLINE Vector<T> operator()(Vector<T> x) const {
    if constexpr (std::is_same_v<T, double>) {
      if (narrows) x = rounded(x, format);
    }
    return flush_below == 0 ? x : hn::IfThenElse(hn::Abs(x) < all(flush_below), x * all(T{0}), x);
  }

  Format format;
  bool narrows;
  T flush_below;
};

}  // namespace harness::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
