// The vector path: runs a program on a tile of outputs, with one output in each lane.
#pragma once

#include "common/arithmetic/program.hpp"

namespace harness {

// A grid tile has this many rows. Every tile is tile_width<T>() outputs wide.
inline constexpr int tile_rows = 4;

template <class T>
int tile_width();
template <>
int tile_width<float>();
template <>
int tile_width<double>();

// One operand, already rounded. B is laid out as [k][tile_width]. So is A in a paired tile, where
// each lane has a row of its own; in a grid tile it is [k][tile_rows].
template <class T>
struct Panel {
  const T* values = nullptr;
  // Tensor cores need each value's exponent too. Doubles have 2^exponent, and 0 for zero.
  const T* powers = nullptr;
  // Floats have its depth below 2^50 as a byte, and 255 for zero. One lane then serves four rows:
  // a grid's A has one for each value, and the other panels have each one four times.
  const std::uint8_t* depths = nullptr;
  // What `widen` writes, or nothing.
  const double* wide = nullptr;
  const std::uint8_t* signs = nullptr;
};

template <class T>
struct Tile {
  const Recipe* recipe = nullptr;
  const Program* program = nullptr;
  bool paired = false;
  Panel<T> a;
  Panel<T> b;
  const T* bias = nullptr;  // one for each lane
  T scale = 1;
  T* slots = nullptr;    // room for program->slots tiles; the first holds the result
  int bias_stride = 0;   // from one row's bias to the next's
  int rows = tile_rows;  // the sums of any further rows are not wanted
};

// Floats are several times faster, and serve fp32 FMA chains and the usual tensor-core chains.
// Those need factors of up to 2^50, and products that are zero or from 2^-100 on.
inline constexpr int float_exponent_limit = 50;
inline constexpr int deepest_product = 4 * float_exponent_limit;

// What a panel's values come to.
struct Depths {
  int deepest = 0;         // of those that are not zero
  bool too_large = false;  // or not finite
};

inline bool is_moderate_sum(double x) {
  constexpr int limit = 2 * float_exponent_limit;
  return x == 0 || (std::abs(x) >= power_of_two(-limit) && std::abs(x) <= power_of_two(limit));
}
bool floats_can_run(const Recipe& recipe);
// Those of tf32 and of 16-bit inputs, which have loops of their own.
inline bool has_usual_steps(const TensorCore& core) {
  return (core.length == 4 || core.length == 8 || core.length == 16) && core.fraction_bits >= 23 &&
         core.fraction_bits <= 25;
}

// These three work on whole vectors, so each array needs room for this many more values.
inline constexpr int panel_slack = 16;
// To a format that has an infinity.
void round_floats(std::span<float> values, Format format, Rounding rounding);
// Writes a panel's depths, `copies` (1 or 4) of each.
Depths measure_depths(std::span<const float> values, Format format, int copies,
                      std::uint8_t* depths);
// Writes a grid's panel in the form of floored_sums-inl.hpp, whose steps are faster: a double for
// each value, and the signs of `sign_group` terms in each byte. False if they cannot run here.
inline constexpr int sign_group = 4;
bool widen(std::span<const float> values, const TensorCore& core, bool is_a, double* wide,
           std::uint8_t* signs);

void run_tile(const Tile<float>& tile);
void run_tile(const Tile<double>& tile);

// For a grid tile: Σ|a·b|, and Σ a·b as high + low, to within about K² · 2^-104 of the former.
void compensated_tile(const double* a, const double* b, Index k, double* high, double* low,
                      double* magnitude);

// The instruction set that the vector path uses on this machine.
const char* vector_target();

}  // namespace harness
