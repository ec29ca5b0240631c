// Tensor-core chains on floats: the fast case of an fp32 accumulator and inputs of moderate size.
// tensor_core.cpp is their definition. Highway includes this file once for each instruction set.
#if defined(HARNESS_FLOAT_CHAIN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HARNESS_FLOAT_CHAIN_INL
#undef HARNESS_FLOAT_CHAIN_INL
#else
#define HARNESS_FLOAT_CHAIN_INL
#endif

#include <ranges>

#include "common/arithmetic/exponents-inl.hpp"
#include "common/arithmetic/floored_sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace harness::HWY_NAMESPACE {

// total = products + c, where that may have passed 2^31. Floats hold these halves of them exactly.
HWY_INLINE Vector<float> wide_sum(Words total, Words c) {
  const Tag<float> floats;
  const Words products = total - c;
  const Words low = all(0xFF);
  return (hn::ConvertTo(floats, hn::AndNot(low, products)) +
          hn::ConvertTo(floats, hn::AndNot(low, c))) +
         hn::ConvertTo(floats, hn::And(low, products) + hn::And(low, c));
}

// The products of any terms, each scaled to quanta and cut by itself.
template <bool Paired, class Terms>
class CutSums {
 public:
  static constexpr int rows = Paired ? 1 : 2;  // at a time, which is what sixteen registers hold

  CutSums(const Tile<float>& tile, Terms terms)
      : a_(tile.a.values), b_(tile.b.values), terms_(terms) {}

  HWY_INLINE void add(int top, const Words* /*sizes*/, const Vector<float>* to_quanta,
                      Words* quanta) const {
    HARNESS_UNROLLED for (const Index k : terms_) {
      HARNESS_UNROLLED for (int i = 0; i < rows * across; ++i) {
        const auto product =
            a_at<Paired>(a_, k, top + i / across, i % across) * b_at(b_, k, i % across);
        quanta[i] = in_order(quanta[i] + truncated(product * to_quanta[i]));
      }
    }
  }

 private:
  const float* a_;
  const float* b_;
  Terms terms_;
};

// One step, in units of its quantum. Everything is exact but the conversion of the sum to a float,
// for which the processor has been set to round toward zero.
template <bool Paired, bool MayOverflow, bool Narrow, class Terms, class Products>
HWY_INLINE void float_step(const Tile<float>& tile, Terms terms, const Products& products,
                           int fraction_bits, float* HWY_RESTRICT sums) {
  constexpr int count = Products::rows * across;
  const Tag<float> floats;
  const Words size_of_unit_quanta = all(((127 + fraction_bits) << 23) + size_fraction);
  const Words one = all(127 << 23);
  Words fields[across];
  largest_products<Paired>(tile, terms, fields);

  HARNESS_UNROLLED for (int top = 0; top < (Paired ? 1 : tile_rows); top += Products::rows) {
    if (top >= tile.rows) break;
    float* const own = sums + top * width<float>;
    Words sizes[count];
    Vector<float> to_quanta[count];
    Words quanta[count];
    HARNESS_UNROLLED for (int i = 0; i < count; ++i) {
      const auto c = load(own + i * lanes<float>);
      sizes[i] = step_size(fields[i % across], top + i / across, c);
      to_quanta[i] = hn::BitCast(floats, (one + size_of_unit_quanta) - sizes[i]);
      quanta[i] = truncated(c * to_quanta[i]);
    }
    products.add(top, sizes, to_quanta, quanta);

    Vector<float> sum[count];
    Words near_limit = all(0);  // a sum that wraps round stays above 2^30
    HARNESS_UNROLLED for (int i = 0; i < count; ++i) {
      sum[i] = hn::ConvertTo(floats, quanta[i]);
      near_limit = hn::Or(near_limit, quanta[i] + all(1 << 30));
    }
    if (MayOverflow && HWY_UNLIKELY(!hn::AllFalse(Tag<std::int32_t>(), near_limit < all(0)))) {
      HARNESS_UNROLLED for (int i = 0; i < count; ++i) sum[i] =
          wide_sum(quanta[i], truncated(load(own + i * lanes<float>) * to_quanta[i]));
    }
    const auto kept_bits = hn::BitCast(floats, all(-(1 << std::max(0, 23 - fraction_bits))));
    HARNESS_UNROLLED for (int i = 0; i < count; ++i) {
      const auto quantum = hn::BitCast(floats, sizes[i] + (one - size_of_unit_quanta));
      store((Narrow ? hn::And(sum[i], kept_bits) : sum[i]) * quantum, own + i * lanes<float>);
    }
  }
}

// Whole steps over consecutive k, whose loops are written out.
template <int Length>
HWY_NOINLINE void consecutive_steps(const Tile<float> tile, Index first, Index end, float* sums) {
  const int fraction_bits = tile.recipe->core.fraction_bits;
  for (; first < end; first += Length) {
    const auto terms = std::views::iota(first, first + Length);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    const FlooredSums<Length> products(tile, first);
#else
    const CutSums<false, decltype(terms)> products(tile, terms);
#endif
    float_step<false, (Length > 8), false>(tile, terms, products, fraction_bits, sums);
  }
}

template <bool Paired>
HWY_NOINLINE void listed_steps(const Tile<float> tile, std::span<const int> order, float* sums) {
  const TensorCore core = tile.recipe->core;
  const auto length = static_cast<std::size_t>(core.length);
  for (std::size_t first = 0; first < order.size(); first += length) {
    const std::span<const int> step = order.subspan(first, std::min(length, order.size() - first));
    float_step<Paired, true, true>(tile, step, CutSums<Paired, decltype(step)>(tile, step),
                                   core.fraction_bits, sums);
  }
}

template <bool Paired>
void tensor_core_chain(const Tile<float>& tile, std::span<const int> order, float* sums) {
  const TensorCore& core = tile.recipe->core;
  const RoundingTowardZero rounding;
  const bool is_ready = !floors_sums || (tile.b.wide && order.front() % sign_group == 0);
  if (!Paired && tile.program->ascending && has_usual_steps(core) && is_ready) {
    const Index count = std::ssize(order) / core.length * core.length;
    (core.length == 16  ? consecutive_steps<16>
     : core.length == 8 ? consecutive_steps<8>
                        : consecutive_steps<4>)(tile, order.front(), order.front() + count, sums);
    order = order.subspan(count);
  }
  if (!order.empty()) listed_steps<Paired>(tile, order, sums);
}

}  // namespace harness::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
