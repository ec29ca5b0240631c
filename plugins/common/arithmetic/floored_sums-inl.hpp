// Adds up a tensor-core step's products with one FMA each, which takes AVX-512's 32 registers.
// Highway includes this file once for each instruction set.
//
// The sum is a positive double whose last place is the step's quantum. Under rounding toward zero,
// an FMA then adds the floor of its product, in quanta, to the sum's low word. A tensor core cuts
// toward zero instead. So each factor is a trifle too large, no product is a whole number of
// quanta, and the floor of every negative one is exactly 1 too low. Those are counted from the
// signs.
#if defined(HARNESS_FLOORED_SUMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HARNESS_FLOORED_SUMS_INL
#undef HARNESS_FLOORED_SUMS_INL
#else
#define HARNESS_FLOORED_SUMS_INL
#endif

#include "common/arithmetic/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace harness::HWY_NAMESPACE {

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

// A float's bits, moved down to a double's fields, are 2^-896 times as much.
constexpr int moved_exponent = 127 - 1023;

// Of every four lanes, the first two go to one vector and the others to the second.
HWY_INLINE std::array<Vector<double>, 2> doubles_of(Words low, Words high) {
  return {hn::BitCast(Tag<double>(), hn::InterleaveLower(low, high)),
          hn::BitCast(Tag<double>(), hn::InterleaveUpper(Tag<std::int32_t>(), low, high))};
}

// Where that puts the lane `index`.
constexpr int wide_index(int index) {
  const int lane = index % lanes<float>;
  return index - lane + lane / 2 % 2 * lanes<double> + lane / 4 * 2 + lane % 2;
}

HWY_INLINE Words low_words(const std::array<Vector<double>, 2>& doubles) {
  const __m512 first = _mm512_castpd_ps(doubles[0].raw);
  const __m512 second = _mm512_castpd_ps(doubles[1].raw);
  return {_mm512_castps_si512(_mm512_shuffle_ps(first, second, _MM_SHUFFLE(2, 0, 2, 0)))};
}

// A byte for each of `Count` lanes, with a bit for each of a group's terms.
template <int Count>
HWY_INLINE auto negative_terms(const float* values, int pitch, std::int32_t first_bit) {
  const hn::FixedTag<float, Count> floats;
  const hn::RebindToSigned<decltype(floats)> words;
  auto bits = hn::Zero(words);
  HARNESS_UNROLLED for (int k = 0; k < sign_group; ++k) {
    const auto is_negative = hn::LoadU(floats, values + k * pitch) < hn::Zero(floats);
    bits = hn::Or(bits, hn::IfThenElseZero(hn::RebindMask(words, is_negative),
                                           hn::Set(words, first_bit << k)));
  }
  return bits;
}

bool write_wide(std::span<const float> values, int fraction_bits, bool is_a, double* wide,
                std::uint8_t* signs) {
  // Together, the two sides turn a quantum into the last place of a step's moved size.
  constexpr int half = (moved_exponent - 52) / 2;
  const auto scale =
      all(power_of_two(half - moved_exponent + (is_a ? 0 : fraction_bits)) * (1 + 0x1p-40));
  for (std::size_t i = 0; i < values.size(); i += lanes<float>) {
    const Words bits = hn::BitCast(Tag<std::int32_t>(), load(values.data() + i));
    const auto moved = doubles_of(all(0), hn::AndNot(all(7 << 28), hn::ShiftRight<3>(bits)));
    HARNESS_UNROLLED for (int j = 0; j < 2; ++j)  // a zero becomes a tiny positive number
        store(hn::MulAdd(moved[j], scale, all(0x1p-1000)), wide + i + j * lanes<double>);
  }

  const std::size_t group = sign_group * (is_a ? tile_rows : width<float>);
  for (std::size_t i = 0; i + group <= values.size(); i += group) {
    if (is_a) {
      const hn::FixedTag<std::uint8_t, tile_rows> bytes;
      hn::StoreU(hn::DemoteTo(bytes, negative_terms<tile_rows>(&values[i], tile_rows, 1)), bytes,
                 signs + i / sign_group);
      continue;
    }
    HARNESS_UNROLLED for (int j = 0; j < width<float>; j += lanes<float>) {
      store(negative_terms<lanes<float>>(&values[i + j], width<float>, 0x01010101),
            reinterpret_cast<std::int32_t*>(signs + i) + j);
    }
  }
  return true;
}

// The products of `Length` consecutive terms of a grid tile.
template <int Length>
class FlooredSums {
 public:
  static constexpr int rows = tile_rows;

  HWY_INLINE FlooredSums(const Tile<float>& tile, Index first)
      : a_(tile.a.wide + first * tile_rows), b_(tile.b.wide + first * width<float>) {
    const Tag<std::uint8_t> bytes;
    HWY_ALIGN static constexpr std::uint8_t ones_in[16]{0, 1, 1, 2, 1, 2, 2, 3,
                                                        1, 2, 2, 3, 2, 3, 3, 4};
    const auto* const a = reinterpret_cast<const std::int32_t*>(tile.a.signs + first);
    const auto* const b =
        reinterpret_cast<const std::int32_t*>(tile.b.signs + first * width<float>);
    HARNESS_UNROLLED for (int j = 0; j < across; ++j) {
      negatives_[j] = all(0);
      HARNESS_UNROLLED for (int group = 0; group < Length / sign_group; ++group) {
        negatives_[j] += hn::TableLookupBytes(hn::LoadDup128(bytes, ones_in),
                                              hn::Xor(all(a[group]), b_at(b, group, j)));
      }
    }
  }

  HWY_INLINE void add(int top, const Words* sizes, const Vector<float>* /*to_quanta*/,
                      Words* quanta) const {
    std::array<Vector<double>, 2> sums[rows * across];
    HARNESS_UNROLLED for (int i = 0; i < rows * across; ++i) {
      sums[i] = doubles_of(byte_of_row(negatives_[i % across], top + i / across),
                           hn::ShiftRight<3>(sizes[i]));
    }
    HARNESS_UNROLLED for (int k = 0; k < Length; ++k) {
      HARNESS_UNROLLED for (int column = 0; column < 2 * across; ++column) {
        const auto b = load(b_ + k * width<float> + column * lanes<double>);
        HARNESS_UNROLLED for (int r = 0; r < rows; ++r) {
          Vector<double>& sum = sums[r * across + column / 2][column % 2];
          sum = hn::MulAdd(all(a_[wide_index(k * tile_rows + top + r)]), b, sum);
        }
      }
    }
    HARNESS_UNROLLED for (int i = 0; i < rows * across; ++i) quanta[i] += low_words(sums[i]);
  }

 private:
  static HWY_INLINE Words byte_of_row(Words bytes, int row) {
    constexpr std::uint32_t none = 0x80808000;
    HWY_ALIGN static constexpr std::uint32_t picks[4]{none, none + 4, none + 8, none + 12};
    const Tag<std::uint32_t> words;
    const auto own = hn::LoadDup128(words, picks) + hn::Set(words, row);
    return hn::TableLookupBytesOr0(bytes, hn::BitCast(Tag<std::int32_t>(), own));
  }

  const double* a_;
  const double* b_;
  Words negatives_[across];  // a byte for each row
};

#else

bool write_wide(std::span<const float>, int, bool, double*, std::uint8_t*) { return false; }

#endif

}  // namespace harness::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
