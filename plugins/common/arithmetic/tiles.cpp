#include "common/arithmetic/tiles.hpp"

// Sums stay in registers only if the loops over a tile are written out.
#define HARNESS_UNROLLED _Pragma("GCC unroll 16")

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/arithmetic/tiles.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h

#include "common/arithmetic/float_chain-inl.hpp"
#include "common/arithmetic/lanes-inl.hpp"
#include "common/arithmetic/tensor_core-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace harness::HWY_NAMESPACE {

using Code = Operation::Code;

template <bool Paired, bool Fused, bool Plain, class T>
void rounded_chain(const Tile<T>& tile, std::span<const int> order, const Finish<T>& finish,
                   T* sums) {
  constexpr int count = (Paired ? 1 : tile_rows) * across;
  Vector<T> c[count];
  HARNESS_UNROLLED for (int i = 0; i < count; ++i) c[i] = load(sums + i * lanes<T>);
  for (const int k : order) {
    HARNESS_UNROLLED for (int i = 0; i < count; ++i) {
      const auto a = a_at<Paired>(tile.a.values, k, i / across, i % across);
      const auto b = b_at(tile.b.values, k, i % across);
      if constexpr (Plain) {
        c[i] = Fused ? fused<T>(a, b, c[i]) : a * b + c[i];
      } else {
        c[i] = finish(Fused ? fused<T>(a, b, c[i]) : finish(a * b) + c[i]);
      }
    }
  }
  HARNESS_UNROLLED for (int i = 0; i < count; ++i) store(c[i], sums + i * lanes<T>);
}

template <bool Paired, class T>
void chain(const Tile<T>& tile, const Operation& op, T* sums) {
  const auto order = std::span(tile.program->order).subspan(op.first, op.count);
  if (op.code == Code::tensor_core_chain) return tensor_core_chain<Paired>(tile, order, sums);
  const Finish<T> finish(*tile.recipe, tile.recipe->accumulator);
  const bool is_fused = op.code == Code::fma_chain;
  if (finish.does_nothing()) {
    (is_fused ? rounded_chain<Paired, true, true, T>
              : rounded_chain<Paired, false, true, T>)(tile, order, finish, sums);
  } else {
    (is_fused ? rounded_chain<Paired, true, false, T>
              : rounded_chain<Paired, false, false, T>)(tile, order, finish, sums);
  }
}

template <class T>
void add_scaled(const Tile<T>& tile, const T* other, int size, T* sums) {
  const Recipe& recipe = *tile.recipe;
  if (std::is_same_v<T, float> && !recipe.flush_to_zero) {
    for (int i = 0; i < size; i += lanes<T>)
      store(fused<T>(all(tile.scale), load(other + i), load(sums + i)), sums + i);
    return;
  }
  for (int i = 0; i < size; ++i) {
    const double sum = recipe.sum_format() == Format::fp64
                           ? std::fma(tile.scale, other[i], sums[i])
                           : std::fma(static_cast<float>(tile.scale), static_cast<float>(other[i]),
                                      static_cast<float>(sums[i]));
    sums[i] = static_cast<T>(recipe.flush_to_zero ? flushed(sum, recipe.sum_format()) : sum);
  }
}

void round_all(std::span<float> values, Format format, Rounding rounding) {
  for (std::size_t i = 0; i < values.size(); i += lanes<float>)
    store(rounded(load(values.data() + i), format, rounding), values.data() + i);
}

template <class T>
void round_sums(std::span<T> sums, Format format) {
  if constexpr (std::is_same_v<T, float>) {
    if (format <= Format::fp32) return;
    if (traits(format).has_infinity) return round_all(sums, format, Rounding::nearest_even);
  }
  for (T& sum : sums) sum = static_cast<T>(round_to(format, sum));
}

template <bool Paired, class T>
void run(const Tile<T>& tile) {
  constexpr int size = (Paired ? 1 : tile_rows) * width<T>;
  const Finish<T> finish_sum(*tile.recipe, tile.recipe->sum_format());
  for (const Operation& op : tile.program->operations) {
    T* const sums = tile.slots + Index{op.slot} * size;
    const T* const other = tile.slots + Index{op.other} * size;
    switch (op.code) {
      case Code::zero: std::fill_n(sums, size, T{0}); break;
      case Code::copy: std::copy_n(other, size, sums); break;
      case Code::add_scaled: add_scaled(tile, other, size, sums); break;
      case Code::load_bias:
        for (Index r = 0; r < size / width<T>; ++r)
          std::copy_n(tile.bias + r * tile.bias_stride, width<T>, sums + r * width<T>);
        break;
      case Code::add:
        for (int i = 0; i < size; i += lanes<T>)
          store(finish_sum(load(sums + i) + load(other + i)), sums + i);
        break;
      case Code::round: round_sums(std::span(sums, size), op.format); break;
      case Code::fma_chain:
      case Code::multiply_add_chain:
      case Code::tensor_core_chain: chain<Paired>(tile, op, sums); break;
    }
  }
}

void run_floats(const Tile<float>& tile) { tile.paired ? run<true>(tile) : run<false>(tile); }
void run_doubles(const Tile<double>& tile) { tile.paired ? run<true>(tile) : run<false>(tile); }

// The sum starts from an offset above every partial sum. Each addition's error is then exactly what
// it failed to add, and a second sum collects that.
void compensated(const double* a, const double* b, Index depth, double* high, double* low,
                 double* magnitude) {
  for (int column = 0; column < across; ++column) {
    Vector<double> sum[tile_rows];
    Vector<double> lost[tile_rows];
    Vector<double> offset[tile_rows];
    HARNESS_UNROLLED for (int r = 0; r < tile_rows; ++r) lost[r] = sum[r] = all(0.0);
    for (Index k = 0; k < depth; ++k) {
      HARNESS_UNROLLED for (int r = 0; r < tile_rows; ++r) {
        sum[r] =
            hn::MulAdd(hn::Abs(a_at<false>(a, k, r, column)), hn::Abs(b_at(b, k, column)), sum[r]);
      }
    }
    HARNESS_UNROLLED for (int r = 0; r < tile_rows; ++r) {
      store(sum[r], magnitude + r * width<double> + column * lanes<double>);
      offset[r] = sum[r] = sum[r] * all(4.0);
    }
    for (Index k = 0; k < depth; ++k) {
      HARNESS_UNROLLED for (int r = 0; r < tile_rows; ++r) {
        const auto x = a_at<false>(a, k, r, column);
        const auto y = b_at(b, k, column);
        const auto next = fused<double>(x, y, sum[r]);
        lost[r] = lost[r] + fused<double>(x, y, sum[r] - next);
        sum[r] = next;
      }
    }
    HARNESS_UNROLLED for (int r = 0; r < tile_rows; ++r) {
      store(sum[r] - offset[r], high + r * width<double> + column * lanes<double>);
      store(lost[r], low + r * width<double> + column * lanes<double>);
    }
  }
}

int float_width() { return width<float>; }
int double_width() { return width<double>; }
const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace harness::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace harness {

HWY_EXPORT(run_floats);
HWY_EXPORT(run_doubles);
HWY_EXPORT(round_all);
HWY_EXPORT(write_depths);
HWY_EXPORT(write_wide);
HWY_EXPORT(compensated);
HWY_EXPORT(float_width);
HWY_EXPORT(double_width);
HWY_EXPORT(target_name);

template <>
int tile_width<float>() {
  return HWY_DYNAMIC_DISPATCH(float_width)();
}
template <>
int tile_width<double>() {
  return HWY_DYNAMIC_DISPATCH(double_width)();
}

bool floats_can_run(const Recipe& recipe) {
  if (recipe.accumulator != Format::fp32) return false;
  if (recipe.step != StepKind::tensor_core) return true;
  // A product is below 4 · 2^F quanta, and a step's products must add up within 31 bits.
  return !recipe.core.widened && (std::int64_t{recipe.core.length}
                                  << (recipe.core.fraction_bits + 2)) <= (std::int64_t{1} << 31);
}

void round_floats(std::span<float> values, Format format, Rounding rounding) {
  HWY_DYNAMIC_DISPATCH(round_all)(values, format, rounding);
}

Depths measure_depths(std::span<const float> values, Format format, int copies,
                      std::uint8_t* depths) {
  return HWY_DYNAMIC_DISPATCH(write_depths)(values, format, copies, depths);
}

bool widen(std::span<const float> values, const TensorCore& core, bool is_a, double* wide,
           std::uint8_t* signs) {
  return has_usual_steps(core) &&
         HWY_DYNAMIC_DISPATCH(write_wide)(values, core.fraction_bits, is_a, wide, signs);
}

void run_tile(const Tile<float>& tile) { HWY_DYNAMIC_DISPATCH(run_floats)(tile); }
void run_tile(const Tile<double>& tile) { HWY_DYNAMIC_DISPATCH(run_doubles)(tile); }

void compensated_tile(const double* a, const double* b, Index k, double* high, double* low,
                      double* magnitude) {
  HWY_DYNAMIC_DISPATCH(compensated)(a, b, k, high, low, magnitude);
}

const char* vector_target() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace harness
#endif
