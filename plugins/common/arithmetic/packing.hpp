// Rounds an operand's rows and interleaves them into the panels that tiles read.
#pragma once

#include <memory>

#include "common/arithmetic/tiles.hpp"

namespace harness {

// Smaller jobs lose more to waking threads than they gain.
inline bool worth_threads(Index operations) { return operations > (1 << 17); }

// What Panel::powers holds.
void measure_powers(std::span<const double> values, const Recipe& recipe, double* powers);

template <class T>
class Packed {
 public:
  Packed() = default;
  // Each panel holds `width` of the listed rows, and the last is filled up with zeros.
  Packed(const Matrix& matrix, std::span<const Index> rows, int width, const Recipe& recipe,
         bool depths_for_lanes = true);

  Index panels() const { return panels_; }
  Panel<T> panel(Index index) const {
    return {values_.get() + index * stride_, powers_ ? powers_.get() + index * stride_ : nullptr,
            depths_ ? depths_.get() + index * stride_ * copies_ : nullptr};
  }
  Depths depths() const { return extremes_; }

 private:
  Index panels_ = 0;
  Index stride_ = 0;
  std::unique_ptr<T[]> values_;  // not vectors, which would first write zeros from one thread
  std::unique_ptr<T[]> powers_;
  std::unique_ptr<std::uint8_t[]> depths_;
  Index copies_ = 1;
  Depths extremes_;
};

}  // namespace harness
