// All that is worth knowing of how two tensors differ, gathered in one pass over their pieces.
#pragma once

#include "harness/explain/distance.hpp"
#include "tensor/entry.hpp"

namespace harness {

// A value passes if |value - reference| <= atol + rtol * |reference|. NaN equals NaN.
struct Tolerance {
  double rtol = 0;
  double atol = 0;
  std::vector<Printed> printed;  // whose margins are allowed as well
};

struct NonFinite {
  std::int64_t nans = 0;
  std::int64_t infinities = 0;

  std::int64_t count() const { return nans + infinities; }
};

// The distance, and what else tells of its kind.
struct Difference : Distance {
  struct Pair {
    std::int64_t index = -1;
    double reference = 0;
    double value = 0;
  };

  Shape shape;
  DType dtype = DType::fp64;  // the coarser side's
  bool equal_bits = true;
  std::int64_t beyond = 0;  // past the tolerance
  NonFinite in_reference;
  NonFinite in_values;

  // Over the finite pairs.
  std::int64_t nonzero = 0;  // in the reference
  double largest_reference = 0;
  double max_relative = 0;  // where the reference is not zero
  std::uint64_t max_ulp = 0;
  double correlation = 0;
  double scale = 1;            // the multiple of the reference that is nearest to the values
  double scaled_relative = 0;  // and what is left after it
  double offset = 0;           // the mean difference
  double offset_share = 0;     // and its share of the squared differences
  Pair worst;

  // Where the values past the tolerance lie.
  Pair first_beyond;
  Shape lowest;
  Shape highest;

  // A format that holds one side's values and not the other's, judged on the first that differ.
  std::optional<Format> narrowed_to;
};

class DifferenceTally {
 public:
  DifferenceTally(Shape shape, DType reference, DType values, Tolerance tolerance);

  // The next elements of each side, in row-major order. Many at once are spread over the cores.
  void add(const void* reference, const void* values, std::size_t count);
  Difference finish();

 private:
  struct Summary;

  Summary summary_of(const Tensor& reference, const Tensor& values) const;
  void add_piece(const Tensor& reference, const Tensor& values, const Summary& summary);
  void add_quickly(std::size_t count, const Summary& summary);
  void add_carefully(const Tensor& reference, const Tensor& values);
  void locate_beyond(std::size_t count);
  void mark_beyond(std::size_t i);
  Difference::Pair pair_at(std::size_t i) const;

  Difference found_;
  DType reference_dtype_;
  DType values_dtype_;
  Tolerance tolerance_;
  std::vector<double> reference_;  // the piece in hand
  std::vector<double> values_;
  // Of r, the reference, and d, the difference. Their squares are in the distance.
  long double sum_r_ = 0, sum_d_ = 0, sum_rd_ = 0;
  std::int64_t first_ = 0;  // the index of the piece in hand
  std::int64_t finite_ = 0;
};

// The tensors must have the same size.
Difference difference(const Tensor& reference, const Tensor& values,
                      const Tolerance& tolerance = {});

inline Distance distance(const Tensor& values, const Tensor& reference) {
  return Distance(difference(reference, values, {.atol = HUGE_VAL}));
}

// Holds for every finite pair, whichever side is the reference, with room for other data of their
// kind; to one digit. `narrowest` is the coarsest type that either was rounded to, where that is
// not the one that it is stored in. `found` is their difference. Offer it only for one that is
// proven to be rounding.
Tolerance fitting_tolerance(const Tensor& reference, const Tensor& values, const Difference& found,
                            Format narrowest = Format::fp64);

// The type whose rounding is larger. Any floating-point type is coarser than whole numbers.
DType coarser(DType a, DType b);

// "[3, 17]".
std::string index_text(const Shape& shape, std::int64_t index);

}  // namespace harness
