// Finds the largest exponent of a tensor-core step in bytes, so that one lane serves four rows.
// Highway includes this file once for each instruction set.
#if defined(HARNESS_EXPONENTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HARNESS_EXPONENTS_INL
#undef HARNESS_EXPONENTS_INL
#else
#define HARNESS_EXPONENTS_INL
#endif

#include "common/arithmetic/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace harness::HWY_NAMESPACE {

Depths write_depths(std::span<const float> values, Format format, int copies,
                    std::uint8_t* depths) {
  constexpr int top = 127 + float_exponent_limit;
  const Words least_field = all(127 + traits(format).least_exponent);
  Words deepest = all(0);
  Words largest = all(0);
  for (std::size_t i = 0; i < values.size(); i += lanes<float>) {
    const Words bits = hn::BitCast(Tag<std::int32_t>(), hn::Abs(load(values.data() + i)));
    const auto is_zero = bits == all(0);
    const Words own = all(top) - hn::Max(hn::ShiftRight<23>(bits), least_field);
    deepest = hn::Max(deepest, hn::IfThenZeroElse(is_zero, own));
    largest = hn::Max(largest, bits);
    const Words depth = hn::IfThenElse(is_zero, all(255), hn::Max(own, all(0)));
    if (copies == 1) {
      const hn::Rebind<std::uint8_t, Tag<std::int32_t>> bytes;
      hn::StoreU(hn::DemoteTo(bytes, depth), bytes, depths + i);
    } else {
      const Words twice = hn::Or(depth, hn::ShiftLeft<8>(depth));
      store(hn::Or(twice, hn::ShiftLeft<16>(twice)),
            reinterpret_cast<std::int32_t*>(depths + tile_rows * i));
    }
  }
  return {hn::GetLane(hn::MaxOfLanes(Tag<std::int32_t>(), deepest)),
          !hn::AllFalse(Tag<std::int32_t>(), largest > all(top << 23))};
}

// In each byte by itself, the least of `depths` and a + b.
HWY_INLINE Words shallowest(Words depths, Words a, Words b) {
#if HWY_TARGET == HWY_SCALAR
  std::uint32_t least = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    const auto byte = [&](Words x) { return static_cast<std::uint32_t>(x.raw) >> shift & 0xFF; };
    least |= std::min(byte(depths), byte(a) + byte(b)) << shift;
  }
  return all(static_cast<std::int32_t>(least));
#else
  const Tag<std::uint8_t> bytes;
  const auto sums = hn::SaturatedAdd(hn::BitCast(bytes, a), hn::BitCast(bytes, b));
  return hn::BitCast(Tag<std::int32_t>(), hn::Min(hn::BitCast(bytes, depths), sums));
#endif
}

// The exponent field of each output's largest product in a step: a byte for each row.
template <bool Paired, class Step>
HWY_INLINE void largest_products(const Tile<float>& tile, const Step& step, Words* fields) {
  const auto* const a = reinterpret_cast<const std::int32_t*>(tile.a.depths);
  const auto* const b = reinterpret_cast<const std::int32_t*>(tile.b.depths);
  HARNESS_UNROLLED for (int j = 0; j < across; ++j) fields[j] = in_each_byte(deepest_product);
  HARNESS_UNROLLED for (const Index k : step) {
    HARNESS_UNROLLED for (int j = 0; j < across; ++j) fields[j] =
        shallowest(fields[j], Paired ? b_at(a, k, j) : all(a[k]), b_at(b, k, j));
  }
  HARNESS_UNROLLED for (int j = 0; j < across; ++j) fields[j] =
      in_each_byte(127 + 2 * float_exponent_limit) - fields[j];
}

// floored_sums-inl.hpp starts its sums from 1.5 · 2^E, and there that takes no instruction more.
constexpr bool floors_sums = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;
constexpr int size_fraction = floors_sums ? 1 << 22 : 0;

// The bits of 2^E and that fraction, where E is the larger exponent of c and of one row's `fields`.
HWY_INLINE Words step_size(Words fields, int row, Vector<float> c) {
  const Tag<std::int32_t> words;
  const auto product = hn::BitCast(Tag<float>(), row == 0   ? hn::ShiftLeft<23>(fields)
                                                 : row == 1 ? hn::ShiftLeft<15>(fields)
                                                 : row == 2 ? hn::ShiftLeft<7>(fields)
                                                            : hn::ShiftRight<1>(fields));
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  const Vector<float> larger{_mm512_range_ps(product.raw, c.raw, 3)};  // in magnitude
  return hn::OrAnd(all(size_fraction), hn::BitCast(words, larger), all(0xFF << 23));
#else
  return hn::Max(hn::BitCast(words, power_below<float>(product)),
                 hn::BitCast(words, power_below<float>(c)));
#endif
}

}  // namespace harness::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
